// `reprise approve --all` and `--preview`.
import type { GatewayClient } from "@reprise/client";
import type { Answer } from "@reprise/contracts";
import {
  approvableCalls,
  approveAll,
  countApproved,
  type DecisionToReview,
  pickCalls,
  reviewOf,
} from "@reprise/review";
import type { Cli } from "../core/cli.ts";
import { confirm } from "../input/prompt.ts";
import { count } from "../terminal/text.ts";
import { decisionLines } from "../views/decision.ts";
import { PREVIEWING } from "./previews.ts";

export interface ApproveAllFlags {
  readonly all?: boolean;
  readonly preview?: string;
  readonly leaveOut?: string;
}

async function freshReview(cli: Cli, client: GatewayClient, subject: DecisionToReview) {
  using _spinner = cli.stderr.spin(() => PREVIEWING);
  return reviewOf(subject, await client.preview(subject.run, subject.decision.id));
}

/** What these flags add to an approval. */
export async function previewApproval(
  cli: Cli,
  client: GatewayClient,
  subject: DecisionToReview,
  { all, preview, leaveOut }: ApproveAllFlags,
): Promise<Partial<Answer>> {
  if (!all && leaveOut === undefined) return { preview };
  const review = all || preview !== undefined ? await freshReview(cli, client, subject) : reviewOf(subject);
  if (!all && review.preview !== preview) {
    throw new Error(
      `What would follow has changed, and its numbers may have. See it with: ${cli.formatCommand("show", subject.run)}`,
    );
  }
  const leftOut = pickCalls(leaveOut ?? "", approvableCalls(review)).map(({ id }) => id);
  if (all) {
    cli.stderr.lines(decisionLines(review, {}));
    const question = `Send ${count(countApproved(review, leftOut), "call")}${leaveOut ? `, leaving out ${leaveOut}` : ""}?`;
    if (cli.isInteractive && !(await confirm(cli, question)))
      throw new Error("Nothing was approved. The run still waits.");
  }
  return approveAll(review, leftOut);
}
