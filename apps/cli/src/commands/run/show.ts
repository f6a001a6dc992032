import type { GatewayClient } from "@reprise/client";
import { type Preview, type RunView, statusWords } from "@reprise/contracts";
import { type Command, Option } from "commander";
import type { Cli } from "../../core/cli.ts";
import { findRun, RUN_ARGUMENT } from "../../runs/find.ts";
import { tryPreview } from "../../runs/previews.ts";
import { eventsOf } from "../../runs/run-watcher.ts";
import { bold, dim, table } from "../../terminal/text.ts";
import { planTree } from "../../views/plan-tree.ts";
import { preview, runLines, section } from "../../views/run.ts";
import { searchLines } from "../../views/searches.ts";
import { duration } from "../../views/time.ts";

async function showRun(cli: Cli, client: GatewayClient, view: RunView): Promise<void> {
  const previews = new Map<string, Preview | undefined>();
  for (const decision of cli.flags.json ? [] : view.pending)
    previews.set(decision.id, await tryPreview(cli, client, { run: view.id, decision }));
  cli.print(view, () => runLines(view, cli.formatCommand, previews));
}

async function showEvents(cli: Cli, client: GatewayClient, run: string): Promise<void> {
  const events = await Array.fromAsync(eventsOf(client, run));
  const startedAt = events[0]?.at ?? 0;
  const rows = events.map(({ index, at, type, ...rest }) => [
    String(index),
    dim(`+${duration(at - startedAt)}`),
    type,
    dim(Object.keys(rest).length === 0 ? "" : preview(rest)),
  ]);
  cli.print({ events }, () => table(rows));
}

async function showTrace(cli: Cli, client: GatewayClient, run: string): Promise<void> {
  const trace = await client.trace(run);
  const took = (ms?: number) => dim(ms === undefined ? "" : duration(ms));
  const path = trace.nodes.map(({ tool, count }) => [tool, dim(count > 1 ? `× ${count}` : "")]);
  const calls = trace.calls.map((call) => [
    call.tool,
    call.state ? statusWords(call.state) : call.status,
    took(call.durationMs),
    dim(preview(call.args)),
  ]);
  const tasks = trace.tasks.map(({ id, status, durationMs }) => [id, status, took(durationMs)]);
  const unused = trace.unusedReads.map(({ tool, args }) => [tool, dim(preview(args))]);
  cli.print(trace, () => [
    ...section("Executed path", table(path)),
    ...section("Calls", table(calls)),
    ...section("Tasks", table(tasks)),
    ...section("Fetched early and not used", table(unused)),
  ]);
}

async function showPlans(cli: Cli, client: GatewayClient, run: string): Promise<void> {
  const versions = await client.planVersions(run);
  cli.print(versions, () =>
    versions.plans.flatMap((plan) => [bold(`Version ${plan.version}`), ...planTree(plan), ""]),
  );
}

async function showSearches(cli: Cli, client: GatewayClient, run: string): Promise<void> {
  const found = await client.searches(run);
  cli.print(found, () => searchLines(found.searches));
}

async function showState(cli: Cli, client: GatewayClient, run: string): Promise<void> {
  cli.stdout.json(await client.state(run));
}

const ASPECTS = {
  events: { summary: "the journal, an entry on each line", show: showEvents },
  trace: { summary: "the operations and calls that really ran", show: showTrace },
  plan: { summary: "each version of its plan", show: showPlans },
  searches: { summary: "its searches for tools, and what was proposed", show: showSearches },
  state: { summary: "its messages, tasks, decisions and context", show: showState },
};

export function define(command: Command, cli: Cli): void {
  for (const [name, { summary }] of Object.entries(ASPECTS)) {
    const others = Object.keys(ASPECTS).filter((other) => other !== name);
    command.addOption(new Option(`--${name}`, summary).conflicts(others));
  }
  command.argument("<run>", RUN_ARGUMENT).action(async (run: string, flags: Record<string, boolean>) => {
    const client = await cli.connect();
    const view = await findRun(client, run);
    const [, aspect] = Object.entries(ASPECTS).find(([name]) => flags[name]) ?? [];
    if (aspect) await aspect.show(cli, client, view.id);
    else await showRun(cli, client, view);
  });
}
