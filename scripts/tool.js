// `node scripts/tool.js NAME ARGS` runs one development tool. The npm scripts use it.
import { prepareTools, runTool } from "./tools.js";

await prepareTools();
const [name, ...args] = process.argv.slice(2);
process.exitCode = runTool(name, args) ? 0 : 1;
