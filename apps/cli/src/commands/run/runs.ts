import type { GatewayClient } from "@reprise/client";
import type { RunPage, RunStatus, RunSummary } from "@reprise/contracts";
import { type Command, Option } from "commander";
import type { Cli } from "../../core/cli.ts";
import { wholeNumber } from "../../input/data.ts";
import { clip, dim, type Line, table } from "../../terminal/text.ts";
import { standingOf } from "../../views/run.ts";
import { relativeTime } from "../../views/time.ts";

const STATUSES: RunStatus[] = ["running", "waiting", "completed", "failed", "aborted"];
const INTENT_CHARS_MAX = 60;
const PAGE_RUNS_MAX = 100;

interface Query {
  readonly status?: RunStatus;
  readonly search?: string;
  readonly limit: number;
  readonly cursor?: string;
}

/** With a filter, the gateway's pages can be short or empty and still have a next one. */
async function fullPage(client: GatewayClient, { status, search, limit, cursor }: Query): Promise<RunPage> {
  const runs = [];
  let next = cursor;
  do {
    const page = await client.runs({
      status,
      search,
      cursor: next,
      limit: Math.min(limit - runs.length, PAGE_RUNS_MAX),
    });
    runs.push(...page.runs);
    next = page.next;
  } while (next !== undefined && runs.length < limit);
  return { runs, next };
}

function rowOf(run: RunSummary): Line[] {
  const { id, createdAt, intent = "", writes = 0, undone, forkOf } = run;
  return [
    id,
    standingOf(run),
    undone ? `${writes} (${undone} undone)` : String(writes),
    relativeTime(createdAt),
    [forkOf ? dim(`fork of ${forkOf} `) : "", clip(intent, INTENT_CHARS_MAX)],
  ];
}

function whyNone({ status, search }: Query): string {
  if (search !== undefined) return "No run matches.";
  return status ? `No run is ${status}.` : "There are no runs yet.";
}

export function define(command: Command, cli: Cli): void {
  command
    .addOption(new Option("--status <status>", "only runs with this status").choices(STATUSES))
    .option("--search <words>", "only runs with all these words in their intent, tools or arguments")
    .option("--limit <n>", "how many to list", wholeNumber(1), 20)
    .option("--cursor <cursor>", "go on from an earlier page")
    .action(async (query: Query) => {
      const page = await fullPage(await cli.connect(), query);
      const rows = page.runs.map(rowOf);
      const heading = ["RUN", "STATUS", "WRITES", "SUBMITTED", "INTENT"].map(dim);
      cli.print(page, () => (rows.length === 0 ? [whyNone(query)] : table([heading, ...rows])));
      if (page.next !== undefined && !cli.flags.json)
        cli.note(dim(`For older ones, add --cursor ${page.next}`));
    });
}
