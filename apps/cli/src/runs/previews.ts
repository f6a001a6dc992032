// A decision's preview for the terminal. No answer depends on there being one.
import type { GatewayClient } from "@reprise/client";
import type { Preview } from "@reprise/contracts";
import { canPreview, type DecisionToReview } from "@reprise/review";
import { messageOf } from "@reprise/util/errors";
import type { Cli } from "../core/cli.ts";
import { isRefusal } from "../core/exit.ts";
import { yellow } from "../terminal/text.ts";

const PREVIEW_WAIT_MS = 5000;
export const PREVIEWING = "looking at what would follow";

/** Says so if there should have been a preview and there is none. */
export async function tryPreview(
  cli: Cli,
  client: GatewayClient,
  { run, decision }: DecisionToReview,
  signal: AbortSignal = AbortSignal.timeout(PREVIEW_WAIT_MS),
): Promise<Preview | undefined> {
  if (!canPreview(decision)) return undefined;
  using _spinner = cli.stderr.spin(() => PREVIEWING);
  try {
    return await client.preview(run, decision.id, { signal });
  } catch (error) {
    if (isRefusal(error, "forbidden") || isRefusal(error, "already_decided")) return undefined;
    const why = signal.aborted ? "It takes too long." : messageOf(error);
    cli.note(yellow(`There is no preview of what would follow. ${why}`));
    return undefined;
  }
}
