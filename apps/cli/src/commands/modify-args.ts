import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { readObject } from "../input/data.ts";
import { RUN_ARGUMENT } from "../runs/find.ts";
import { steer } from "../runs/steer.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .argument("<task>", "the id of a task in a task list, or of a call that waits for approval")
    .argument("<args>", "the new arguments: JSON or @file")
    .action(async (run: string, task: string, typed: string) => {
      await steer(cli, run, {
        type: "modify_args",
        task,
        args: await readObject(cli, typed, "The arguments"),
      });
    });
}
