// A stateful server has one session for each run, whose calls go one at a time and in order.
import { type CallResult, CANCELLED_UNSENT } from "./call.ts";
import type { Session } from "./session.ts";
import { Slots } from "./slots.ts";

const SESSIONS_MAX = 256;

export interface RunUse {
  readonly run: string;
  /** The run has called this server before, so a fresh session will not do. */
  readonly continuesSession: boolean;
}

interface Held {
  readonly turns: Slots;
  session?: Promise<Session> | undefined;
  /** Whether a call may have changed the session's state. */
  isUsed: boolean;
  expiry?: NodeJS.Timeout;
}

export class SessionLostError extends Error {
  override readonly name = "SessionLostError";

  constructor(server: string) {
    super(
      `The run's session with the stateful server "${server}" was lost, and a fresh one would not have its state.`,
    );
  }
}

export class RunSessions {
  readonly #server: string;
  readonly #open: () => Promise<Session>;
  readonly #idleMs: number;
  readonly #runs = new Map<string, Held>();

  /** `idleMs` bounds the life of a session whose run was ended by another executor. */
  constructor(server: string, open: () => Promise<Session>, idleMs: number) {
    this.#server = server;
    this.#open = open;
    this.#idleMs = idleMs;
  }

  /** Calls take their turns in the order in which they come here. */
  async inTurn(
    use: RunUse,
    signal: AbortSignal,
    work: (session: () => Promise<Session>) => Promise<CallResult>,
  ): Promise<CallResult> {
    const held = this.#runs.get(use.run) ?? { turns: new Slots(1), isUsed: use.continuesSession };
    if (!this.#runs.has(use.run) && this.#runs.size >= SESSIONS_MAX) {
      return {
        kind: "unsent",
        reason: `${SESSIONS_MAX} runs already have a session with it, which is the limit.`,
      };
    }
    this.#runs.set(use.run, held);
    if (!(await held.turns.take(signal))) return CANCELLED_UNSENT;
    clearTimeout(held.expiry);
    try {
      const result = await work(() => this.#sessionOf(use.run, held));
      held.isUsed ||= result.kind !== "unsent";
      return result;
    } finally {
      if (this.#runs.get(use.run) === held)
        held.expiry = setTimeout(() => void this.end(use.run), this.#idleMs).unref();
      held.turns.release();
    }
  }

  async end(run: string): Promise<void> {
    const held = this.#runs.get(run);
    this.#runs.delete(run);
    clearTimeout(held?.expiry);
    await held?.session?.then(
      (session) => session.close(),
      () => {},
    );
  }

  async close(): Promise<void> {
    await Promise.all([...this.#runs.keys()].map((run) => this.end(run)));
  }

  async #sessionOf(run: string, held: Held): Promise<Session> {
    const session = await held.session?.catch(() => undefined);
    if (session?.isOpen) return session;
    if (held.isUsed || this.#runs.get(run) !== held) throw new SessionLostError(this.#server);
    return (held.session = this.#open());
  }
}
