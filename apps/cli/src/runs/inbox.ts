// `reprise watch` with no run: every decision that waits for a person.
import type { GatewayClient } from "@reprise/client";
import type { Answer, PendingDecision } from "@reprise/contracts";
import { reviewOf } from "@reprise/review";
import { pause } from "@reprise/util/waiting";
import type { Cli } from "../core/cli.ts";
import { EXIT } from "../core/exit.ts";
import { onFirstSignal, STOP_SIGNALS } from "../core/signals.ts";
import { reconnecting } from "../gateway/reconnecting.ts";
import { bold, count, dim, green } from "../terminal/text.ts";
import { waitingLines } from "../views/decision.ts";
import { DecisionAsker } from "./decision-asker.ts";

const DECISIONS_MAX = 1000;
const RECONNECT_PAUSE_MS = 250;

const ANSWERED: Record<Answer["action"], string> = {
  approve: "Approved",
  reject: "Rejected",
  answer: "Answered",
  retry: "Told to send it again",
  resolve: "Marked as done",
  reuse: "Told to take the earlier result",
};

const keyOf = ({ run, decision }: PendingDecision): string => `${run} ${decision.id}`;

async function forPeople(client: GatewayClient): Promise<PendingDecision[]> {
  const { decisions } = await client.inbox({ limit: DECISIONS_MAX });
  return decisions.filter(({ decision }) => decision.audience === "person");
}

/** For a script, which cannot be asked. */
export async function listInbox(cli: Cli): Promise<void> {
  const decisions = await forPeople(await cli.connect());
  cli.print({ decisions }, () =>
    decisions.length === 0
      ? ["Nothing waits for a person."]
      : decisions.flatMap((pending) => [...waitingLines(reviewOf(pending), cli.formatCommand), ""]),
  );
  cli.exitCode = decisions.length === 0 ? EXIT.ok : EXIT.waiting;
}

export class InboxWatcher {
  readonly #cli: Cli;
  readonly #asker: DecisionAsker;
  readonly #postponed = new Set<string>();
  readonly #stop = new AbortController();

  constructor(cli: Cli) {
    this.#cli = cli;
    this.#asker = new DecisionAsker(cli);
  }

  /** Goes on until the person ends it. */
  async watch(): Promise<void> {
    while (!this.#stop.signal.aborted)
      await reconnecting(this.#cli, "What waits", (client) => this.#next(client));
  }

  async #next(client: GatewayClient): Promise<void> {
    const waiting = await forPeople(client);
    const [first, ...rest] = this.#unseen(waiting);
    if (!first) return this.#untilNews(client, waiting.length);
    if (rest.length > 0) this.#cli.note("", bold(`${rest.length + 1} decisions wait. This is the oldest.`));
    const asked = await this.#asker.ask(client, first);
    if (asked.kind === "answered")
      this.#cli.note([green(`✓ ${ANSWERED[asked.answer.action]}`), dim(`  run ${first.run}`)]);
    if (asked.kind === "postponed") this.#postponed.add(keyOf(first));
    if (asked.kind === "interrupted") this.#stop.abort();
  }

  #unseen(waiting: readonly PendingDecision[]): PendingDecision[] {
    return waiting.filter((pending) => !this.#postponed.has(keyOf(pending)));
  }

  async #untilNews(client: GatewayClient, postponed: number): Promise<void> {
    const { signal } = this.#stop;
    using _listening = onFirstSignal(this.#cli.host, STOP_SIGNALS, () => this.#stop.abort());
    const standing =
      postponed === 0 ? "Nothing waits for you." : `You have left ${count(postponed, "decision")} for later.`;
    this.#cli.note("", dim(`${standing} New decisions will show here. Ctrl-C ends this.`));
    try {
      // The stream's first item says only that it has begun, so nothing is missed between the list and the stream.
      for await (const { decisionsChanged = true } of client.activity({ signal })) {
        if (decisionsChanged && this.#unseen(await forPeople(client)).length > 0) return;
      }
      await pause(RECONNECT_PAUSE_MS, signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }
}
