import type { Command } from "@reprise/contracts";
import type { Cli } from "../cli.ts";
import { headline, waitLines } from "../views/run.ts";
import { connectAsCaller } from "./decide.ts";
import { findRun } from "./find.ts";

/** Long enough to show the effect of a command on a run that has little left to do. */
const EFFECT_WAIT_MS = 2000;

export async function steer(cli: Cli, run: string, command: Command): Promise<void> {
  const client = await connectAsCaller(cli);
  const { id } = await findRun(client, run);
  const view = await client.command(id, command, { waitMs: EFFECT_WAIT_MS });
  cli.print(view, () => [headline(view), ...waitLines(view, (next) => cli.formatCommand(next))]);
}
