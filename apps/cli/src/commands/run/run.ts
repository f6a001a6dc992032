import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { readValue } from "../../input/data.ts";
import { readProgram } from "../../input/program.ts";
import { addRunFlags, type OptionFlags, optionsOf } from "../../input/run-options.ts";
import { findRun, RUN_ARGUMENT } from "../../runs/find.ts";
import type { SubmitOptions } from "../../runs/submit.ts";

interface Flags extends OptionFlags, SubmitOptions {
  readonly args?: string;
  readonly intent?: string;
  readonly capability?: string;
  readonly continues?: string;
  readonly dryRun?: boolean;
}

async function run(cli: Cli, file: string | undefined, flags: Flags): Promise<void> {
  const {
    args,
    intent,
    capability,
    continues,
    idempotencyKey,
    detach,
    quiet,
    dryRun: isDry,
    ...options
  } = flags;
  if (file !== undefined && capability !== undefined)
    throw new UsageError("Give a file or --capability, not both.");
  if (file === undefined && capability === undefined && !intent) {
    throw new UsageError("Give a file (- for standard input), --capability NAME or --intent TEXT.");
  }
  if (file === "-" && args === "@-")
    throw new UsageError("Standard input can hold the program or --args, not both.");
  const request = {
    ...(file !== undefined && (await readProgram(cli, file))),
    ...(args !== undefined && { args: await readValue(cli, args, "--args") }),
    capability,
    intent,
    ...(continues !== undefined && { continues: (await findRun(await cli.connect(), continues)).id }),
    options: optionsOf(options),
  };
  // What shows a run is loaded while the folder's owner starts.
  cli.connection.begin();
  if (isDry) return (await import("../../runs/dry-run.ts")).dryRun(cli, request);
  const { submit } = await import("../../runs/submit.ts");
  await submit(cli, request, { idempotencyKey, detach, quiet });
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("[file]", "a program, or a task list in JSON or YAML; - for standard input")
    .option("--args <json|@file>", "the program's `args`")
    .option("--intent <text>", "what the run is for; alone, it runs the capability that fits")
    .option("--capability <name>", "run a stored capability")
    .option("--continues <run>", `take over the writes of an ended run: ${RUN_ARGUMENT}`)
    .option("--idempotency-key <key>", "the same key again gives the same run")
    .option("--dry-run", "list the writes that it would make, and send none")
    .option("--detach", "print the run's id and leave it running")
    .option("-q, --quiet", "show no progress")
    .addHelpText("after", "\nExit code: 0 completed, 1 failed or aborted, 2 usage, 3 left waiting.");
  addRunFlags(command).action((file: string | undefined, flags: Flags) => run(cli, file, flags));
}
