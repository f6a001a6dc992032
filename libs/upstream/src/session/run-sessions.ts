// A stateful server has one session for each run, whose calls go one at a time and in order.
import { type CallResult, CANCELLED_UNSENT } from "../call/call.ts";
import type { Vault } from "../secrets/vault.ts";
import { Semaphore } from "../throttle/semaphore.ts";
import type { SessionHandle } from "../transport/http.ts";
import type { UpstreamSession } from "./session.ts";

const SESSIONS_MAX = 256;
/** A session that any executor can pick up need not be held for long. */
const HANDLE_IDLE_MS = 60_000;

export interface RunSessionRef {
  readonly run: string;
  /** The run has called this server before, so a fresh session will not do. */
  readonly continuesSession: boolean;
}

interface StatefulServer {
  readonly name: string;
  /** Only a Streamable HTTP session outlives the process that opened it. Its handle is kept here. */
  readonly handles: { readonly vault: Vault; readonly address: string } | undefined;
  /** Bounds the life of a process whose run was ended by another executor. */
  readonly idleMs: number;
  open(handle?: SessionHandle): Promise<UpstreamSession>;
}

interface RunSession {
  readonly lock: Semaphore;
  readonly gone: PromiseWithResolvers<void>;
  session?: Promise<UpstreamSession>;
  opened?: UpstreamSession;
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
  readonly #runs = new Map<string, RunSession>();

  constructor(server: StatefulServer) {
    this.#server = server;
  }

  /** Calls take their turns in the order in which they come here. */
  async inTurn(
    use: RunSessionRef,
    signal: AbortSignal,
    work: (session: () => Promise<UpstreamSession>) => Promise<CallResult>,
  ): Promise<CallResult> {
    const { run } = use;
    const entry = this.#runs.get(run) ?? {
      lock: new Semaphore(1),
      gone: Promise.withResolvers<void>(),
      isUsed: use.continuesSession,
    };
    if (!this.#runs.has(run) && this.#runs.size >= SESSIONS_MAX) {
      return {
        kind: "unsent",
        reason: `${SESSIONS_MAX} runs already have a session with it, which is the limit.`,
      };
    }
    this.#runs.set(run, entry);
    if (!(await entry.lock.acquire(signal))) return CANCELLED_UNSENT;
    clearTimeout(entry.expiry);
    try {
      const result = await work(() => (entry.session = this.#sessionOf(run, entry, entry.session)));
      entry.isUsed ||= result.kind !== "unsent" && entry.opened !== undefined;
      await this.#storeNewCookies(run, entry);
      return result;
    } finally {
      const idleMs = entry.opened?.handle ? HANDLE_IDLE_MS : this.#server.idleMs;
      if (this.#runs.get(run) === entry)
        entry.expiry = setTimeout(() => void this.#detach(run), idleMs).unref();
      entry.lock.release();
    }
  }

  has(run: string): boolean {
    return this.#runs.has(run);
  }

  /** Settles once no run has a session here. */
  async untilEmpty(): Promise<void> {
    while (this.#runs.size > 0) await Promise.all([...this.#runs.values()].map(({ gone }) => gone.promise));
  }

  /** Ends the run's session, whichever executor opened it. Never rejects. */
  async end(run: string): Promise<void> {
    const entry = await this.#forget(run);
    try {
      const handle = await this.#storedHandle(run);
      if (handle) await this.#server.handles?.vault.delete(this.#handleName(run));
      await (entry ?? (handle?.sessionId ? await this.#server.open(handle) : undefined))?.close();
    } catch {
      // The server expires the session by itself.
      await entry?.close();
    }
  }

  /** Leaves the sessions that can be picked up again open at the server. */
  async close(): Promise<void> {
    await Promise.all([...this.#runs.keys()].map((run) => this.#detach(run)));
  }

  async #detach(run: string): Promise<void> {
    await (await this.#forget(run))?.detach();
  }

  async #forget(run: string): Promise<UpstreamSession | undefined> {
    const entry = this.#runs.get(run);
    this.#runs.delete(run);
    clearTimeout(entry?.expiry);
    entry?.gone.resolve();
    return entry?.session?.catch(() => undefined);
  }

  async #sessionOf(
    run: string,
    entry: RunSession,
    previous: Promise<UpstreamSession> | undefined,
  ): Promise<UpstreamSession> {
    const last = await previous?.catch(() => undefined);
    if (last?.isOpen) return last;
    const isEnded = this.#runs.get(run) !== entry;
    if (!entry.isUsed && !isEnded) return (entry.opened = await this.#openFresh(run, entry));
    const handle = last || isEnded ? undefined : await this.#storedHandle(run);
    if (!handle) throw new SessionLostError(this.#server.name);
    entry.cookies = handle.cookies;
    return (entry.opened = await this.#server.open(handle));
  }

  async #openFresh(run: string, entry: RunSession): Promise<UpstreamSession> {
    const session = await this.#server.open();
    try {
      if (session.handle) await this.#store(run, entry, session.handle);
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  async #store(run: string, entry: RunSession, handle: SessionHandle): Promise<void> {
    await this.#server.handles?.vault.write(this.#handleName(run), JSON.stringify(handle));
    entry.cookies = handle.cookies;
  }

  /** The call has its outcome, which a failure here must not cost it. The next call tries again. */
  async #storeNewCookies(run: string, entry: RunSession): Promise<void> {
    const handle = entry.opened?.isOpen ? entry.opened.handle : undefined;
    if (handle && handle.cookies !== entry.cookies && this.#runs.get(run) === entry)
      await this.#store(run, entry, handle).catch(() => {});
  }

  async #storedHandle(run: string): Promise<SessionHandle | undefined> {
    const stored = await this.#server.handles?.vault.read(this.#handleName(run));
    return stored === undefined ? undefined : (JSON.parse(stored) as SessionHandle);
  }

  #handleName(run: string): string {
    return `session/${JSON.stringify([this.#server.name, this.#server.handles?.address, run])}`;
  }
}
