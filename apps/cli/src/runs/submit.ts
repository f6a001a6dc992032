import { randomUUID } from "node:crypto";
import type { RunRequest, RunView } from "@reprise/contracts";
import type { Cli } from "../core/cli.ts";
import { onFirstSignal } from "../core/signals.ts";
import { sendWithRetry } from "../gateway/reconnecting.ts";
import { dim } from "../terminal/text.ts";
import { headline } from "../views/run.ts";
import { EXIT_BY_STATUS, reportOutcome } from "./outcome.ts";
import { RunWatcher } from "./run-watcher.ts";

export interface SubmitOptions {
  readonly idempotencyKey?: string | undefined;
  readonly detach?: boolean | undefined;
  readonly quiet?: boolean | undefined;
}

/** Whoever presses Ctrl-C expects the program to stop. Any other end of this process leaves the run going. */
async function watchOwnRun(cli: Cli, run: string, quiet: boolean): Promise<RunView> {
  using _interrupt = onFirstSignal(cli.host, ["SIGINT"], () => {
    cli.note(dim("Aborting. A write that is on its way is waited for; Ctrl-C again leaves without waiting."));
    cli
      .connect()
      .then((client) => client.command(run, { type: "abort", reason: "Interrupted with Ctrl-C." }))
      .catch((error: Error) => cli.warn(error.message));
  });
  return await new RunWatcher(cli, run, { quiet }).untilSettled();
}

export async function submit(cli: Cli, request: RunRequest, options: SubmitOptions = {}): Promise<RunView> {
  const { idempotencyKey = randomUUID(), detach, quiet = false } = options;
  const accepted = await sendWithRetry(cli, (client) => client.submit(request, { idempotencyKey }));
  if (detach) {
    cli.print(accepted, () => [accepted.id]);
    if (!quiet) cli.note(headline(accepted));
    return accepted;
  }
  const view = await watchOwnRun(cli, accepted.id, quiet);
  reportOutcome(cli, view, { code: request.code, quiet });
  cli.exitCode = EXIT_BY_STATUS[view.status];
  return view;
}
