// The commands that look after what is stored.
import { setTimeout as sleep } from "node:timers/promises";
import type { Erasure, RebuildReport, ResealReport, TrainingStatus } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { EXIT } from "../../core/exit.ts";
import { connectToAdminister } from "../../gateway/administer.ts";
import { count } from "../../terminal/text.ts";

const POLL_MS = 250;

export function erase(command: Command, cli: Cli): void {
  command
    .argument("<run>", "its whole id, since this cannot be undone")
    .option("--expired", "erase what was learned from a run that has already expired")
    .action(async (run: string, { expired }: { expired?: true }) => {
      const client = await connectToAdminister(cli);
      const erasure = await client.request<Erasure>("DELETE", `/v1/runs/${encodeURIComponent(run)}`, {
        query: { expired: expired && "true" },
      });
      cli.print(erasure, () => [`Erased ${run}. What was learned from it is being removed.`]);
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
