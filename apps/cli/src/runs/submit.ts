import type { RunRequest, RunView } from "@reprise/contracts";
import type { Cli } from "../cli.ts";
import { EXIT } from "../exit.ts";
import { dim } from "../terminal/text.ts";
import { headline } from "../views/run.ts";
import { EXIT_BY_STATUS, reportOutcome } from "./outcome.ts";
import { Watch } from "./watch.ts";

export interface SubmitOptions {
  readonly idempotencyKey?: string | undefined;
  readonly detach?: boolean | undefined;
  readonly quiet?: boolean | undefined;
}

/** Whoever presses Ctrl-C expects the program to stop. Any other end of this process leaves the run going. */
async function watchOwnRun(cli: Cli, run: string, quiet: boolean): Promise<RunView> {
  let isInterrupted = false;
  const abort = () => {
    // A launcher passes on the signal that the terminal has also sent here.
    if (isInterrupted) return;
    isInterrupted = true;
    cli.note(dim("Aborting. A write that is on its way is waited for."));
    cli
      .connect()
      .then((client) => client.command(run, { type: "abort", reason: "Interrupted with Ctrl-C." }))
      .catch((error: Error) => cli.warn(error.message));
  };
  cli.host.on("SIGINT", abort);
  try {
    return await new Watch(cli, run, { quiet }).untilSettled();
  } finally {
    cli.host.off("SIGINT", abort);
  }
}

export async function submit(cli: Cli, request: RunRequest, options: SubmitOptions = {}): Promise<RunView> {
  const { idempotencyKey, detach, quiet = false } = options;
  const client = await cli.connectWhenReady();
  const accepted = await client.submit(request, { idempotencyKey });
  if (detach) {
    cli.print(accepted, () => [accepted.id]);
    if (!quiet) cli.note(headline(accepted));
    cli.exitCode = EXIT.ok;
    return accepted;
  }
  const view = await watchOwnRun(cli, accepted.id, quiet);
  reportOutcome(cli, view, { code: request.code, quiet });
  cli.exitCode = EXIT_BY_STATUS[view.status];
  return view;
}
