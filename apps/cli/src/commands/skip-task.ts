import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { RUN_ARGUMENT } from "../runs/find.ts";
import { steer } from "../runs/steer.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .argument("<task>", "the task's id")
    .action((run: string, task: string) => steer(cli, run, { type: "skip_task", task }));
}
