import { parseArgs } from "node:util";
import { pick } from "../support/pick.ts";
import { type Engine, ENGINES, type Log, LOGS } from "./contestants.ts";
import { type Workload, WORKLOADS } from "./workloads.ts";

const WORKLOAD_NAMES = WORKLOADS.map(({ name }) => name);
const USAGE = `Usage: npm run bench -- [options]. Lists are separated by commas, and default to all.
  --workloads LIST  ${WORKLOAD_NAMES.join(", ")}
  --logs LIST       ${LOGS.join(", ")}
  --engines LIST    ${ENGINES.join(", ")}
  --rounds N        Turns that each engine takes at each workload (5).
  --seconds N       How long throughput is sustained, in one turn that is cut into rounds (30).
  --warm-up N       Short runs that each engine makes before any is timed (1000).
  --json            Prints only { rows } on stdout.`;

export interface Options {
  readonly workloads: readonly Workload[];
  readonly logs: readonly Log[];
  readonly engines: readonly Engine[];
  readonly rounds: number;
  readonly sustainMs: number;
  readonly warmUpRuns: number;
  readonly isJson: boolean;
}

function count(flag: string, typed: string): number {
  if (!/^[1-9]\d*$/.test(typed)) throw new Error(`--${flag} must be a whole number, 1 or more.`);
  return Number(typed);
}

function parse(): Options {
  const { values } = parseArgs({
    options: {
      workloads: { type: "string" },
      logs: { type: "string" },
      engines: { type: "string" },
      rounds: { type: "string", default: "5" },
      seconds: { type: "string", default: "30" },
      "warm-up": { type: "string", default: "1000" },
      // With no `--` before it, npm takes the flag as its own and leaves only this trace.
      json: { type: "boolean", default: process.env["npm_config_json"] === "true" },
      help: { type: "boolean" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const names = pick(WORKLOAD_NAMES, values.workloads);
  return {
    workloads: WORKLOADS.filter(({ name }) => names.includes(name)),
    logs: pick(LOGS, values.logs),
    engines: pick(ENGINES, values.engines),
    rounds: count("rounds", values.rounds),
    sustainMs: 1000 * count("seconds", values.seconds),
    warmUpRuns: count("warm-up", values["warm-up"]),
    isJson: values.json,
  };
}

/** Ends the process with the usage if they are wrong. */
export function readOptions(): Options {
  try {
    return parse();
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${USAGE}`);
    return process.exit(2);
  }
}
