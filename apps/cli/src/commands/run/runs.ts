import type { GatewayClient } from "@reprise/client";
import type { RunPage, RunStatus } from "@reprise/contracts";
import { type Command, Option } from "commander";
import type { Cli } from "../../core/cli.ts";
import { wholeNumber } from "../../input/data.ts";
import { clip, dim, table } from "../../terminal/text.ts";
import { statusOf } from "../../views/run.ts";
import { relativeTime } from "../../views/time.ts";

const STATUSES: RunStatus[] = ["running", "waiting", "completed", "failed", "aborted"];
const INTENT_CHARS_MAX = 60;
const PAGE_RUNS_MAX = 100;

interface Query {
  readonly status?: RunStatus;
  readonly limit: number;
  readonly cursor?: string;
}

/** With a status, the gateway's pages can be short or empty and still have a next one. */
async function fullPage(client: GatewayClient, { status, limit, cursor }: Query): Promise<RunPage> {
  const runs = [];
  let next = cursor;
  do {
    const page = await client.runs({
      status,
      cursor: next,
      limit: Math.min(limit - runs.length, PAGE_RUNS_MAX),
    });
    runs.push(...page.runs);
    next = page.next;
  } while (next !== undefined && runs.length < limit);
  return { runs, next };
}

export function define(command: Command, cli: Cli): void {
  command
    .addOption(new Option("--status <status>", "only runs with this status").choices(STATUSES))
    .option("--limit <n>", "how many to list", wholeNumber(1), 20)
    .option("--cursor <cursor>", "go on from an earlier page")
    .action(async (query: Query) => {
      const page = await fullPage(await cli.connect(), query);
      const rows = page.runs.map(({ id, status, createdAt, intent = "" }) => [
        id,
        statusOf(status),
        relativeTime(createdAt),
        clip(intent, INTENT_CHARS_MAX),
      ]);
      const heading = ["RUN", "STATUS", "SUBMITTED", "INTENT"].map(dim);
      const none = query.status ? `No run is ${query.status}.` : "There are no runs yet.";
      cli.print(page, () => (rows.length === 0 ? [none] : table([heading, ...rows])));
      if (page.next !== undefined && !cli.flags.json)
        cli.note(dim(`For older ones, add --cursor ${page.next}`));
    });
}
