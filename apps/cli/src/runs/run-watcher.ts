import type { GatewayClient } from "@reprise/client";
import type { NumberedEvent, RunView } from "@reprise/contracts";
import type { Cli } from "../core/cli.ts";
import { reconnecting } from "../gateway/reconnecting.ts";
import { Progress } from "../views/progress.ts";
import { DecisionAsker } from "./decision-asker.ts";

const LONG_POLL_MS = 30_000;

export interface WatchOptions {
  /** Shows no progress. */
  readonly quiet?: boolean | undefined;
}

/** Stays with a run: shows its progress and, at a terminal, puts its decisions to the person there. */
export class RunWatcher {
  readonly #cli: Cli;
  readonly #run: string;
  readonly #isQuiet: boolean;
  readonly #progress = new Progress();
  #lastIndex: number | undefined;

  constructor(cli: Cli, run: string, { quiet = false }: WatchOptions = {}) {
    this.#cli = cli;
    this.#run = run;
    this.#isQuiet = quiet;
  }

  /** Passes over what has happened so far. */
  async skipHistory(): Promise<void> {
    await this.#catchUp(await this.#cli.connect(), (event) => this.#note(event));
  }

  /** Gives the run once it has ended, or waits for something that cannot be given here. */
  async untilSettled(): Promise<RunView> {
    const asker = new DecisionAsker(this.#cli);
    for (;;) {
      const view = await this.#reconnecting((client) => this.#whileRunning(client));
      const [decision] = view.pending;
      if (decision === undefined || !this.#cli.isInteractive) return view;
      const subject = { run: view.id, intent: view.intent, decision };
      const { kind } = await this.#reconnecting((client) => asker.ask(client, subject));
      if (kind === "postponed" || kind === "interrupted") return view;
    }
  }

  #reconnecting<Result>(attempt: (client: GatewayClient) => Promise<Result>): Promise<Result> {
    return reconnecting(this.#cli, `Run ${this.#run}`, attempt);
  }

  async #whileRunning(client: GatewayClient): Promise<RunView> {
    using _spinner = this.#isQuiet ? undefined : this.#cli.stderr.spin(() => this.#progress.activity);
    const stop = new AbortController();
    const following = this.#isQuiet || this.#follow(client, stop.signal, (event) => this.#show(event));
    let view: RunView;
    try {
      do view = await client.run(this.#run, { waitMs: LONG_POLL_MS });
      while (view.status === "running");
    } finally {
      stop.abort();
      await following;
    }
    if (!this.#isQuiet) await this.#catchUp(client, (event) => this.#show(event));
    return view;
  }

  async #follow(client: GatewayClient, signal: AbortSignal, onEvent: (event: NumberedEvent) => void) {
    try {
      for await (const event of client.follow(this.#run, { after: this.#lastIndex, signal })) onEvent(event);
    } catch {
      // The stream only makes things prompt. What it missed is read in pages, which do report a fault.
    }
  }

  async #catchUp(client: GatewayClient, onEvent: (event: NumberedEvent) => void): Promise<void> {
    for await (const event of eventsOf(client, this.#run, this.#lastIndex)) onEvent(event);
  }

  #note(event: NumberedEvent) {
    this.#lastIndex = event.index;
    return this.#progress.linesFor(event);
  }

  #show(event: NumberedEvent): void {
    this.#cli.stderr.lines(this.#note(event));
  }
}

/** The events that the run has now, after the index `after`. */
export async function* eventsOf(
  client: GatewayClient,
  run: string,
  after?: number,
): AsyncGenerator<NumberedEvent> {
  let next = after;
  do {
    const page = await client.events(run, { after: next });
    yield* page.events;
    next = page.next;
  } while (next !== undefined);
}
