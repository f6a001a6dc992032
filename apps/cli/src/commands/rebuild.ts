import { setTimeout as sleep } from "node:timers/promises";
import type { RebuildReport, TrainingStatus } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { count } from "../terminal/text.ts";

const POLL_MS = 250;

export function define(command: Command, cli: Cli): void {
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
