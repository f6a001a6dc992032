// `npm run compatibility` brings the fixtures up to date. docs/internals/contributing.md says when to run it.
import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { JOURNAL_FORMAT } from "@reprise/contracts";
import { interfaceBreaks } from "./interface-breaks.ts";
import { currentInterfaces, readSnapshot, writeSnapshot } from "./interfaces.ts";
import { recordFormat } from "./record-format.ts";
import { formatFolder } from "./stored-format.ts";

const { unreleased, breaking } = parseArgs({
  options: { unreleased: { type: "boolean" }, breaking: { type: "boolean" } },
}).values;

const interfaces = await currentInterfaces();
const breaks = unreleased || breaking ? [] : interfaceBreaks(readSnapshot(), interfaces);
if (breaks.length > 0) {
  console.error(`Nothing was recorded, since these changes break what was promised:\n${breaks.join("\n")}`);
  process.exit(1);
}
writeSnapshot(interfaces);
console.log("Recorded the interfaces.");

const folder = formatFolder(JOURNAL_FORMAT);
if (existsSync(folder) && !unreleased) {
  console.log(`Format ${JOURNAL_FORMAT} has its fixture, which stays as it is.`);
} else {
  await recordFormat(folder);
  console.log(`Recorded format ${JOURNAL_FORMAT}.`);
}
