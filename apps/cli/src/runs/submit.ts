import { randomUUID } from "node:crypto";
import { UnreachableError } from "@reprise/client";
import type { RunRequest, RunView } from "@reprise/contracts";
import type { Cli } from "../cli.ts";
import { onFirstSignal } from "../signals.ts";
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
  using _interrupt = onFirstSignal(cli.host, ["SIGINT"], () => {
    cli.note(dim("Aborting. A write that is on its way is waited for; Ctrl-C again leaves without waiting."));
    cli
      .connect()
      .then((client) => client.command(run, { type: "abort", reason: "Interrupted with Ctrl-C." }))
      .catch((error: Error) => cli.warn(error.message));
  });
  return await new Watch(cli, run, { quiet }).untilSettled();
}

/** An owner can go just as it is asked. With a key, asking its successor cannot start a second run. */
async function send(cli: Cli, request: RunRequest, idempotencyKey: string): Promise<RunView> {
  const attempt = async () => (await cli.connectWhenReady()).submit(request, { idempotencyKey });
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof UnreachableError)) throw error;
    cli.connection.close();
    return attempt();
  }
}

export async function submit(cli: Cli, request: RunRequest, options: SubmitOptions = {}): Promise<RunView> {
  const { idempotencyKey = randomUUID(), detach, quiet = false } = options;
  const accepted = await send(cli, request, idempotencyKey);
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
