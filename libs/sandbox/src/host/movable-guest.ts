import { isDeepStrictEqual } from "node:util";
import { type Guest, type GuestInput, SandboxLostError, type Settlement, type Turn } from "../protocol.ts";
import type { RemoteGuest } from "./remote-guest.ts";

/** What a turn committed the program to. A read ahead is only a hint. */
const requestsOf = ({ requests }: Turn): Turn["requests"] =>
  requests.filter(({ kind }) => kind !== "read_ahead");

/**
 * A guest that outlasts a process that gives up its place in the pool. It is a pure function of its inputs, so it
 * is given them again in the tenant's next process. A run, a preview or a replay sees only a slow turn.
 */
export class MovableGuest implements Guest {
  readonly #open: () => RemoteGuest;
  readonly #past: { readonly input: GuestInput; readonly requests: Turn["requests"] }[] = [];
  #remote: RemoteGuest;
  #hasEnded = false;

  constructor(open: () => RemoteGuest) {
    this.#open = open;
    this.#remote = open();
  }

  async step(input: GuestInput, upcoming?: readonly Settlement[]): Promise<Turn> {
    if (!this.#hasEnded && this.#remote.mustMove) await this.#move();
    const turn = await this.#remote.step(input, upcoming);
    if (turn.fatal) this.close();
    else this.#past.push({ input, requests: requestsOf(turn) });
    return turn;
  }

  suspend(): void {
    this.#remote.suspend();
  }

  close(): void {
    this.#hasEnded = true;
    this.#past.length = 0;
    this.#remote.close();
  }

  async #move(): Promise<void> {
    this.#remote.close();
    const remote = (this.#remote = this.#open());
    let startedAt: number | undefined;
    for (const { input, requests } of this.#past) {
      const turn = await remote.step(input);
      // The wait for a process is not counted.
      startedAt ??= performance.now() - turn.elapsedMs;
      if (turn.fatal || !isDeepStrictEqual(requestsOf(turn), requests)) {
        this.close();
        throw new SandboxLostError("The program did not repeat itself in another sandbox process.");
      }
    }
    // Or a long run could spend all its time catching up.
    if (startedAt !== undefined) remote.stayFor(performance.now() - startedAt);
  }
}
