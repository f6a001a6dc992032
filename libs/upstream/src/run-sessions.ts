// A stateful server has one session for each run, whose calls go one at a time and in order.
import { type CallResult, CANCELLED_UNSENT } from "./call.ts";

import type { Vault } from "./oauth/vault.ts";
import type { Session } from "./session.ts";
import { Slots } from "./slots.ts";
import type { SessionHandle } from "./transport/http.ts";

const SESSIONS_MAX = 256;
/** A session that any executor can pick up need not be held for long. */
const HANDLE_IDLE_MS = 60_000;

export interface RunUse {
  readonly run: string;
  /** The run has called this server before, so a fresh session will not do. */
  readonly continuesSession: boolean;
}

export interface StatefulServer {
  readonly name: string;
  /** Only a Streamable HTTP session outlives the process that opened it. Its handle is kept here. */
  readonly handles: { readonly vault: Vault; readonly address: string } | undefined;
  /** Bounds the life of a process whose run was ended by another executor. */
  readonly idleMs: number;
  open(handle?: SessionHandle): Promise<Session>;
}

interface Held {
  readonly turns: Slots;
  session?: Promise<Session>;
  opened?: Session;
  /** Whether a call may have changed the session's state. */
  isUsed: boolean;
  /** The cookies in the stored handle. */
  cookies?: string | undefined;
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
  readonly #server: StatefulServer;
  readonly #runs = new Map<string, Held>();

  constructor(server: StatefulServer) {
    this.#server = server;
  }

  /** Calls take their turns in the order in which they come here. */
  async inTurn(
    use: RunUse,
    signal: AbortSignal,
    work: (session: () => Promise<Session>) => Promise<CallResult>,
  ): Promise<CallResult> {
    const { run } = use;
    const held = this.#runs.get(run) ?? { turns: new Slots(1), isUsed: use.continuesSession };
    if (!this.#runs.has(run) && this.#runs.size >= SESSIONS_MAX) {
      return {
        kind: "unsent",
        reason: `${SESSIONS_MAX} runs already have a session with it, which is the limit.`,
      };
    }
    this.#runs.set(run, held);
    if (!(await held.turns.take(signal))) return CANCELLED_UNSENT;
    clearTimeout(held.expiry);
    try {
      const result = await work(() => (held.session = this.#sessionOf(run, held, held.session)));
      held.isUsed ||= result.kind !== "unsent" && held.opened !== undefined;
      await this.#storeNewCookies(run, held);
      return result;
    } finally {
      const idleMs = held.opened?.handle ? HANDLE_IDLE_MS : this.#server.idleMs;
      if (this.#runs.get(run) === held) held.expiry = setTimeout(() => void this.#letGo(run), idleMs).unref();
      held.turns.release();
    }
  }

  /** Ends the run's session, whichever executor opened it. Never rejects. */
  async end(run: string): Promise<void> {
    const held = await this.#forget(run);
    try {
      const handle = await this.#storedHandle(run);
      if (handle) await this.#server.handles?.vault.delete(this.#handleName(run));
      await (held ?? (handle?.sessionId ? await this.#server.open(handle) : undefined))?.close();
    } catch {
      // The server expires the session by itself.
      await held?.close();
    }
  }

  /** Leaves the sessions that can be picked up again open at the server. */
  async close(): Promise<void> {
    await Promise.all([...this.#runs.keys()].map((run) => this.#letGo(run)));
  }

  async #letGo(run: string): Promise<void> {
    await (await this.#forget(run))?.detach();
  }

  async #forget(run: string): Promise<Session | undefined> {
    const held = this.#runs.get(run);
    this.#runs.delete(run);
    clearTimeout(held?.expiry);
    return held?.session?.catch(() => undefined);
  }

  async #sessionOf(run: string, held: Held, previous: Promise<Session> | undefined): Promise<Session> {
    const last = await previous?.catch(() => undefined);
    if (last?.isOpen) return last;
    const isEnded = this.#runs.get(run) !== held;
    if (!held.isUsed && !isEnded) return (held.opened = await this.#openFresh(run, held));
    const handle = last || isEnded ? undefined : await this.#storedHandle(run);
    if (!handle) throw new SessionLostError(this.#server.name);
    held.cookies = handle.cookies;
    return (held.opened = await this.#server.open(handle));
  }

  async #openFresh(run: string, held: Held): Promise<Session> {
    const session = await this.#server.open();
    try {
      if (session.handle) await this.#store(run, held, session.handle);
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  async #store(run: string, held: Held, handle: SessionHandle): Promise<void> {
    await this.#server.handles?.vault.write(this.#handleName(run), JSON.stringify(handle));
    held.cookies = handle.cookies;
  }

  /** The call has its outcome, which a failure here must not cost it. The next call tries again. */
  async #storeNewCookies(run: string, held: Held): Promise<void> {
    const handle = held.opened?.isOpen ? held.opened.handle : undefined;
    if (handle && handle.cookies !== held.cookies && this.#runs.get(run) === held)
      await this.#store(run, held, handle).catch(() => {});
  }

  async #storedHandle(run: string): Promise<SessionHandle | undefined> {
    const stored = await this.#server.handles?.vault.read(this.#handleName(run));
    return stored === undefined ? undefined : (JSON.parse(stored) as SessionHandle);
  }

  #handleName(run: string): string {
    return `session/${JSON.stringify([this.#server.name, this.#server.handles?.address, run])}`;
  }
}
