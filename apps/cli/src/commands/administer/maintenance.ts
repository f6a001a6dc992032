// The commands that look after what is stored.
import { setTimeout as sleep } from "node:timers/promises";
import type { Erasure, RebuildReport, ResealReport, RunCopy, TrainingStatus } from "@reprise/contracts";
import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { EXIT } from "../../core/exit.ts";
import { connectToAdminister } from "../../gateway/administer.ts";
import { confirm } from "../../input/prompt.ts";
import { count } from "../../terminal/text.ts";

const POLL_MS = 250;

interface EraseFlags {
  readonly expired?: true;
  readonly dryRun?: true;
  readonly imported?: string[];
  readonly allImported?: true;
}

async function eraseRun(cli: Cli, run: string, { expired, dryRun }: EraseFlags): Promise<void> {
  const client = await connectToAdminister(cli);
  const path = `/v1/runs/${encodeURIComponent(run)}`;
  const query = { expired: expired && "true" };
  if (dryRun || cli.isInteractive) {
    const { copies } = await client.request<{ copies: RunCopy[] }>("GET", `${path}/copies`, { query });
    const lines = [
      `Erasing ${run} also erases ${count(copies.length, "other run")}.`,
      ...copies.map(
        (copy) => `  ${copy.run} holds data of ${copy.of}${copy.hasEnded ? "" : ", and must end first"}`,
      ),
    ];
    if (dryRun) return cli.print({ copies }, () => lines);
    if (copies.length > 0) {
      cli.note(...lines);
      if (!(await confirm(cli, "Erase them all?"))) throw new Error("Nothing was erased.");
    }
  }
  const erasure = await client.request<Erasure>("DELETE", path, { query });
  cli.print(erasure, () => [
    `Erased ${run}. What was learned from it is being removed.`,
    ...(erasure.copies ?? []).map((copy) => `Erased ${copy}, which held a copy.`),
  ]);
}

async function eraseImports(cli: Cli, { imported: ids, allImported: all }: EraseFlags): Promise<void> {
  const client = await connectToAdminister(cli);
  const reply = await client.request<{ erased: number }>("POST", "/v1/traces/erase", { body: { ids, all } });
  cli.print(reply, () => [`Erased ${count(reply.erased, "imported trace")}.`]);
}

export function erase(command: Command, cli: Cli): void {
  command
    .argument("[run]", "its whole id, since this cannot be undone")
    .option("--expired", "erase what is left of a run that has already expired")
    .option("--dry-run", "only list the runs that would be erased with it")
    .option("--imported <ids...>", "erase these imported traces instead")
    .option("--all-imported", "erase every imported trace instead")
    .action((run: string | undefined, flags: EraseFlags) => {
      if ([run, flags.imported, flags.allImported].filter((given) => given !== undefined).length !== 1)
        throw new UsageError("Give one of a run, --imported and --all-imported.");
      if (run === undefined && flags.dryRun) throw new UsageError("--dry-run is for a run.");
      return run === undefined ? eraseImports(cli, flags) : eraseRun(cli, run, flags);
    });
}

export function rebuild(command: Command, cli: Cli): void {
  command.action(async () => {
    const client = await cli.connectWhenReady();
    cli.note("Reading the log…");
    const report = await client.request<RebuildReport>("POST", "/v1/rebuild");
    cli.note("Embedding and training…");
    let training: TrainingStatus;
    while ((training = await client.request("GET", "/v1/train")).status !== "idle") await sleep(POLL_MS);
    if (training.problem) cli.note(training.problem);
    cli.print(report, () =>
      report.tenants.map(({ id, traces }) => `Rebuilt ${id} from ${count(traces, "trace")}.`),
    );
  });
}

export function secrets(command: Command, cli: Cli): void {
  command
    .command("reseal")
    .description("encrypt every stored secret under the first of the gateway's REPRISE_ENCRYPTION_KEYS")
    .action(async () => {
      const report = await (await cli.connect()).request<ResealReport>("POST", "/v1/secrets/reseal");
      const { resealed, current, unreadable } = report;
      if (unreadable.length > 0) cli.exitCode = EXIT.failed;
      cli.print(report, () => [
        `Encrypted again: ${resealed}. Already under the first key: ${current}.`,
        ...unreadable.map(({ tenant, server }) => `No key opens a secret of ${server}, in ${tenant}.`),
      ]);
    });
}
