import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { readValue } from "../input/data.ts";
import { tasksOf } from "../input/program.ts";
import { RUN_ARGUMENT } from "../runs/find.ts";
import { steer } from "../runs/steer.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .argument("<requirement>", "what is now needed, in words")
    .option("--tasks <json|@file>", "the tasks to add for it")
    .option("--replace", "also drop every task that has not started")
    .action(async (run: string, requirement: string, flags: { tasks?: string; replace?: boolean }) => {
      const tasks = flags.tasks
        ? tasksOf(await readValue(cli, flags.tasks, "--tasks"), "--tasks")
        : undefined;
      await steer(cli, run, { type: "replan", requirement, tasks, replace: flags.replace });
    });
}
