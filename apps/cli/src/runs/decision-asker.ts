import type { GatewayClient } from "@reprise/client";
import { type Answer, type Decision, signInPageUrl } from "@reprise/contracts";
import type { DecisionToReview } from "@reprise/review";
import { UsageError } from "@reprise/util/usage-error";
import { z } from "zod";
import type { Cli } from "../core/cli.ts";
import { isRefusal } from "../core/exit.ts";
import { DismissedError, LineReader, TYPED_AHEAD_MS } from "../input/prompt.ts";
import { cyan, red, yellow } from "../terminal/text.ts";
import { DecisionPrompt } from "./decision-prompt.ts";
import { tryPreview } from "./previews.ts";

/** A person whose decision was taken away may be about to answer it. */
const QUIET_AFTER_SURPRISE_MS = 1500;

/** `closed`: it was answered elsewhere, withdrawn, or has expired. `interrupted`: by Ctrl-C. */
export type Asked = { kind: "answered"; answer: Answer } | { kind: "closed" | "postponed" | "interrupted" };

/** Puts decisions to the person at the terminal, one after another, and sends their answers. */
export class DecisionAsker {
  readonly #cli: Cli;
  #quietMs = TYPED_AHEAD_MS;

  constructor(cli: Cli) {
    this.#cli = cli;
  }

  async ask(client: GatewayClient, subject: DecisionToReview): Promise<Asked> {
    if (subject.decision.signIn) return this.#awaitSignIn(client, subject, subject.decision.signIn);
    const over = new AbortController();
    const watching = untilClosed(client, subject, over.signal).then(
      (isClosed) => isClosed && over.abort(),
      // The stream only makes things prompt. Without it, the answer is refused instead.
      () => {},
    );
    try {
      const asked = await this.#exchange(client, subject, over.signal);
      this.#quietMs = asked.kind === "closed" ? QUIET_AFTER_SURPRISE_MS : TYPED_AHEAD_MS;
      if (asked.kind === "closed") this.#cli.note(yellow(await howItClosed(client, subject)));
      return asked;
    } finally {
      over.abort();
      await watching;
    }
  }

  /** There is nothing to type: the run withdraws the request once the person has signed in. */
  async #awaitSignIn(
    client: GatewayClient,
    subject: DecisionToReview,
    { server, person }: NonNullable<Decision["signIn"]>,
  ): Promise<Asked> {
    this.#cli.note(yellow(`Run ${subject.run} waits for ${person} to sign in to ${server}.`), [
      "Run ",
      cyan(this.#cli.formatCommand("login", server)),
      ", or open ",
      cyan(signInPageUrl(client.url, server)),
    ]);
    await untilClosed(client, subject);
    return { kind: "closed" };
  }

  async #exchange(client: GatewayClient, subject: DecisionToReview, closed: AbortSignal): Promise<Asked> {
    const preview = await tryPreview(this.#cli, client, subject);
    if (closed.aborted) return { kind: "closed" };
    using reader = new LineReader(this.#cli.host, closed);
    const previewAgain = () => tryPreview(this.#cli, client, subject, reader.closed);
    const prompt = new DecisionPrompt(this.#cli, reader, subject, previewAgain);
    await prompt.show(preview, this.#quietMs);
    for (;;) {
      try {
        const answer = await prompt.answer();
        await client.decide(subject.run, subject.decision.id, answer);
        return { kind: "answered", answer };
      } catch (error) {
        if (isRefusal(error, "already_decided") || isRefusal(error, "too_late")) return { kind: "closed" };
        if (error instanceof DismissedError) break;
        if (!isInvalid(error)) throw error;
        this.#cli.note(red(error.message));
      }
    }
    this.#cli.note("");
    return { kind: reader.wasInterrupted ? "interrupted" : closed.aborted ? "closed" : "postponed" };
  }
}

function isInvalid(error: unknown): error is Error {
  return (
    error instanceof UsageError || isRefusal(error, "invalid_answer") || isRefusal(error, "invalid_request")
  );
}

/** False if the gateway stops first. */
async function untilClosed(
  client: GatewayClient,
  { run, decision }: DecisionToReview,
  signal?: AbortSignal,
): Promise<boolean> {
  for await (const { run: changed = run } of client.activity({ signal })) {
    if (changed !== run) continue;
    const { pending } = await client.run(run, { signal });
    if (!pending.some(({ id }) => id === decision.id)) return true;
  }
  return false;
}

const closing = z.object({
  id: z.string(),
  action: z.string().optional(),
  by: z.string().nullish(),
  reason: z.string().nullish(),
});

async function howItClosed(client: GatewayClient, { run, decision }: DecisionToReview): Promise<string> {
  const { decisions } = await client.state(run);
  const { action, by, reason } =
    decisions.map((one) => closing.parse(one)).find(({ id }) => id === decision.id) ?? {};
  const what = by ? `was answered elsewhere: ${by} chose to ${action}` : "is no longer open";
  return `Decision ${decision.id} of run ${run} ${what}.${reason ? ` ${reason}` : ""}`;
}
