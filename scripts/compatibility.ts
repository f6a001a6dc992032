// `npm run compatibility` records the fixtures of tests/compatibility.
import { runBundled } from "./run-bundled.ts";

await runBundled("tests/compatibility/record.ts", process.argv.slice(2));
