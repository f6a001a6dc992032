// `npm run screenshot` retakes the README's picture of the dashboard.
import { runBundled } from "./run-bundled.ts";

await runBundled("tests/system/dashboard/screenshot.ts", []);
