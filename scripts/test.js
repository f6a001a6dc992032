// `npm test` runs every check. `npm test -- ARGS` runs only Vitest, with those arguments.
// With `--long`, the chaos, cluster and property tests run at their full length.
import { join } from "node:path";
import { isInstalled, prepareCheckout, root } from "../bin/checkout.js";
import { continueOnSupportedNode } from "../bin/relaunch.js";
import { giveUp } from "../bin/set-up.js";
import { captureTool, runTool } from "./tools.js";

/** TypeScript 7 takes a quarter of the time. The product needs the API of 6, whose command has the same name. */
const TSC = "node_modules/typescript-native/bin/tsc";

const STATIC_CHECKS = [
  ["format", "prettier", ["--check", "--cache", "--cache-location=.nx/prettier", "--log-level=warn", "."]],
  ["lint", "oxlint", ["--deny-warnings"]],
  ["types", "node", [TSC]],
  ["types of the dashboard", "node", [TSC, "-p", "apps/dashboard"]],
  ...(isInstalled(join(root, "bench"))
    ? [["types of the benchmark's peers", "node", [TSC, "-p", "bench"]]]
    : []),
];

const SERVERS = ["nats", "current-nats", "postgres", "chromium", "git", "sqlite"];

/** Before the tests, so that a missing server is one clear message and test files do not race to fetch it. */
async function prepareWithServers() {
  await continueOnSupportedNode();
  const fetches = SERVERS.map((name) => captureTool("node", ["scripts/obtain.ts", name]));
  prepareCheckout();
  console.log("\n== servers and browser (fetched if they are missing)");
  for (const { passed, output } of await Promise.all(fetches)) {
    if (!passed) giveUp(output);
    process.stdout.write(output);
  }
}

await prepareWithServers();
const args = process.argv.slice(2).filter((arg) => arg !== "--long");
if (process.argv.includes("--long")) process.env.LONG = "1";
if (process.argv.length > 2) process.exit(runTool("vitest", ["run", ...args]) ? 0 : 1);

// These run beside the tests, which often leave a core waiting. None stops the rest, so one run shows all that is wrong.
const checks = STATIC_CHECKS.map(([name, tool, toolArgs]) => [name, captureTool(tool, toolArgs)]);
console.log("\n== tests and coverage");
const failed = runTool("vitest", ["run", "--coverage"]) ? [] : ["tests and coverage"];
for (const [name, outcome] of checks) {
  const { passed, output } = await outcome;
  process.stdout.write(`\n== ${name}\n${output}`);
  if (!passed) failed.push(name);
}
if (failed.length > 0) giveUp(`these checks failed: ${failed.join("; ")}.`);
console.log("\nAll checks passed.");
