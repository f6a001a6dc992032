// Loaded into the processes that tests start. A server would spend a third of its short life optimizing PGlite's code.
import { setFlagsFromString } from "node:v8";

if (process.argv.includes("serve") || process.argv.includes("demo")) {
  setFlagsFromString("--no-wasm-dynamic-tiering");
  setFlagsFromString("--no-wasm-tier-up");
}
