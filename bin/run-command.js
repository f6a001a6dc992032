import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import zlib from "node:zlib";
import { builtCommand } from "./checkout.js";
import { compileCached } from "./code-cache.js";
import { HOSTING_COMMANDS } from "./hosting-commands.js";
import { cacheFolder } from "./set-up.js";

/** Each of these has a code cache to itself, so that it loads no code that only another command runs. */
const FREQUENT_COMMANDS = ["serve", "mcp", "run"];

/** Runs the smallest bundle that has every command that the arguments may name. */
export function runCommand() {
  const isNamed = (command) => process.argv.includes(command);
  const dist = dirname(builtCommand);
  const file = HOSTING_COMMANDS.some(isNamed) ? builtCommand : join(dist, "client.js");
  // V8 refuses a cache that was made with other flags.
  const installation = zlib.crc32([process.execPath, ...process.execArgv, file].join()).toString(16);
  const cacheFile = join(
    cacheFolder,
    "compiled",
    `${FREQUENT_COMMANDS.find(isNamed) ?? "other"}-${installation}`,
  );
  compileCached(file, cacheFile).runInThisContext()(
    createRequire(file),
    file,
    dist,
    pathToFileURL(file).href,
  );
}
