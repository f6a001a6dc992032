// The commands that send a `run.command` to a run.
import type { Command as RunCommand, ListedTask } from "@reprise/contracts";
import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { objectsOf, readObject, readValue, wholeNumber } from "../../input/data.ts";
import { tasksOf } from "../../input/program.ts";
import { connectAsCaller } from "../../runs/decide.ts";
import { findRun, RUN_ARGUMENT } from "../../runs/find.ts";
import { headline, waitLines } from "../../views/run.ts";

/** Long enough to show the effect of a command on a run that has little left to do. */
const EFFECT_WAIT_MS = 2000;

async function steer(cli: Cli, run: string, command: RunCommand): Promise<void> {
  const client = await connectAsCaller(cli);
  const { id } = await findRun(client, run);
  const view = await client.command(id, command, { waitMs: EFFECT_WAIT_MS });
  cli.print(view, () => [headline(view), ...waitLines(view, cli.formatCommand)]);
}

export function abort(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .option("--reason <text>", "why, for the record")
    .action((run: string, { reason }: { reason?: string }) => steer(cli, run, { type: "abort", reason }));
}

export function pause(command: Command, cli: Cli): void {
  command.argument("<run>", RUN_ARGUMENT).action((run: string) => steer(cli, run, { type: "pause" }));
}

export function resume(command: Command, cli: Cli): void {
  command.argument("<run>", RUN_ARGUMENT).action((run: string) => steer(cli, run, { type: "resume" }));
}

export function injectTask(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .argument("<task>", 'JSON or @file, such as {"id": "check", "tool": "server:tool", "args": {}}')
    .action(async (run: string, typed: string) => {
      const task = (await readObject(cli, typed, "The task")) as ListedTask;
      await steer(cli, run, { type: "inject_task", task });
    });
}

export function skipTask(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .argument("<task>", "the task's id")
    .action((run: string, task: string) => steer(cli, run, { type: "skip_task", task }));
}

export function skipLayer(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .argument("<layer>", "the layer's number, from 0", wholeNumber(0))
    .action((run: string, layer: number) => steer(cli, run, { type: "skip_layer", layer }));
}

export function modifyArgs(command: Command, cli: Cli): void {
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

export function updateState(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .option("--context <json|@file>", "merge this into the context")
    .option("--messages <json|@file>", "append these, or replace those with the same id")
    .action(async (run: string, { context, messages }: { context?: string; messages?: string }) => {
      if (!context && !messages) throw new UsageError("Give --context, --messages or both.");
      await steer(cli, run, {
        type: "update_state",
        ...(context && { context: await readObject(cli, context, "--context") }),
        ...(messages && { messages: objectsOf(await readValue(cli, messages, "--messages"), "--messages") }),
      });
    });
}

export function replan(command: Command, cli: Cli): void {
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
