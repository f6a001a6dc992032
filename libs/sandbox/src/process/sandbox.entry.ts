// A sandbox process: `sandbox.js <confined | unconfined> <module> <memoryMb>`. It loads its module, gives up the
// rest of the system, says what it can still reach, and only then takes input.
import { pathToFileURL } from "node:url";
import type { SandboxModule } from "../confinement/command.ts";
import { UNCONFINED } from "../confinement/confinement.ts";
import { encodeFrame } from "../wire/frames.ts";

const [mode, file = "", usualMemoryMb] = process.argv.slice(2);
const module = (await import(pathToFileURL(file).href)) as SandboxModule;

// Node sets these up at their first use, with calls that will be refused by then.
for (const stream of [process.stdin, process.stdout, process.stderr]) stream.on("error", () => {});
new Date().toString();

const confinement = mode === "confined" ? (await import("../confinement/seal.ts")).seal() : UNCONFINED;
await module.warmUp(Number(usualMemoryMb));
process.stdout.write(encodeFrame({ kind: "ready", guest: 0, body: JSON.stringify(confinement) }));
module.serve();
