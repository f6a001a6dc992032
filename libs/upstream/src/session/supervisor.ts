// Keeps one server listed: connects, follows its changes, comes back with back-off when it fails, and lets it go when idle.
import type { ServerAbout } from "@reprise/contracts";
import { messageOf } from "@reprise/util/errors";
import type { ListedTool } from "../call/call.ts";
import { NoAnswerError, NotSentError } from "../protocol/errors.ts";
import { methodsOf } from "./about.ts";
import type { UpstreamSession, UpstreamSessionOptions } from "./session.ts";

const BACKOFF_FIRST_MS = 250;
const BACKOFF_MAX_MS = 60_000;
/** A session that lasted this long has shown that the server works, so its loss starts the back-off afresh. */
const STABLE_AFTER_MS = 30_000;
/** For servers that change their tools without telling. */
const RELIST_MS = 300_000;

export type ServerState =
  | {
      readonly status: "up";
      readonly tools: readonly ListedTool[];
      readonly protocol: string;
      readonly about: ServerAbout;
      /** Why it takes no calls, although it lists its tools. */
      readonly problem?: string | undefined;
    }
  /** Its process was stopped for want of use, and starts again at the next call. */
  | { readonly status: "idle" }
  | { readonly status: "down"; readonly problem: string };

export type SessionHooks = Pick<UpstreamSessionOptions, "onToolsChanged" | "onLost" | "onUnreachable">;

interface SupervisedServer {
  open(hooks: SessionHooks): Promise<UpstreamSession>;
  onState(state: ServerState): void;
  warn(message: string): void;
  /** False for a stateful server, whose calls have sessions of their own. */
  readonly keepsSession: boolean;
  /** Whether calls too must wait out the back-off, as they must when each try starts a process. */
  readonly isCostlyToStart: boolean;
  /** How long after word of a change the tools are listed again. */
  readonly changeDelayMs: number;
  /** How long it is kept unused. With 0, for good. */
  readonly idleMs: number;
  isInUse(): boolean;
}

export class Supervisor {
  readonly #server: SupervisedServer;
  #session: UpstreamSession | undefined;
  #newest: UpstreamSession | undefined;
  #listing: Promise<UpstreamSession> | undefined;
  #isStale = false;
  #openedAt = 0;
  #failures = 0;
  #lastFailure: { error: unknown; retryAt: number } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  /** The end of the process that was last let go. */
  #released: Promise<void> | undefined;
  #isStopped = false;

  constructor(server: SupervisedServer) {
    this.#server = server;
  }

  /** An open session, whose tools have been listed. */
  async session(): Promise<UpstreamSession> {
    if (this.#session?.isOpen) return this.#session;
    const failure = this.#lastFailure;
    const mustWait = this.#server.isCostlyToStart && this.#failures > 1 && !this.#listing;
    if (mustWait && failure && performance.now() < failure.retryAt) throw failure.error;
    return this.#list();
  }

  /** Never rejects: the outcome goes to `onState`. */
  async refresh(): Promise<void> {
    await this.#list().catch(() => {});
  }

  /** As `refresh`, but a listing that is under way does not count: it may have read the credentials before they changed. */
  async refreshAfterChange(): Promise<void> {
    await this.#listing?.catch(() => {});
    await this.refresh();
  }

  /** The idle time starts afresh. */
  noteUse(): void {
    this.#idleTimer?.refresh();
  }

  /** A call has had its answer, so the server is not merely starting and crashing. */
  noteSuccess(): void {
    this.#failures = 0;
  }

  /** A call has timed out. Listing the tools shows whether the process is stuck. */
  noteTimeout(): void {
    if (this.#server.isCostlyToStart && this.#session?.isOpen) this.#noteChange();
  }

  /** The server has refused a request's credentials. Listing the tools shows whether it refuses them altogether. */
  noteRefusal(): void {
    if (!this.#listing && !this.#lastFailure) this.#noteChange();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    clearTimeout(this.#idleTimer);
    await Promise.all([this.#newest?.close(), this.#listing?.catch(() => {})]);
  }

  #list(): Promise<UpstreamSession> {
    if (this.#isStopped) return Promise.reject(new NotSentError("Reprise is stopping."));
    return (this.#listing ??= this.#connectAndList().finally(() => (this.#listing = undefined)));
  }

  async #connectAndList(): Promise<UpstreamSession> {
    clearTimeout(this.#timer);
    try {
      const session = (await this.#listAgain()) ?? (await this.#listAfresh());
      this.#lastFailure = undefined;
      if (session.isOpen || !this.#server.keepsSession)
        this.#refreshIn(this.#isStale ? this.#server.changeDelayMs : RELIST_MS);
      return session;
    } catch (error) {
      this.#fail(error);
      throw error;
    }
  }

  /** Gives nothing if there is no session, or it turns out to be no good. */
  async #listAgain(): Promise<UpstreamSession | undefined> {
    const session = this.#session;
    if (!session?.isOpen) return undefined;
    return this.listThrough(session).catch(() => undefined);
  }

  async #listAfresh(): Promise<UpstreamSession> {
    await this.#released;
    const session = await this.#server.open({
      onToolsChanged: () => this.#noteChange(),
      onLost: (problem) => this.#noteLoss(problem),
      onUnreachable: (problem) => this.#noteLoss(problem),
    });
    this.#newest = session;
    await this.listThrough(session);
    this.#openedAt = performance.now();
    if (this.#server.keepsSession) this.#session = session;
    else await session.close();
    return session;
  }

  /** Also for a session that was opened elsewhere, with a process of its own that may have other tools. */
  async listThrough(session: UpstreamSession): Promise<UpstreamSession> {
    this.#isStale = false;
    try {
      const tools = await session.listTools((message) => this.#server.warn(message));
      const { about, protocol } = session;
      const methods = methodsOf(about);
      const own = tools.filter((tool) => !methods.some(({ name }) => name === tool.name));
      this.#server.onState({ status: "up", tools: [...own, ...methods], protocol, about });
      this.#watchIdleness();
      return session;
    } catch (error) {
      // A process holds what earlier calls put there, so it is replaced only if it is silent with nothing to do.
      const isStuck = error instanceof NoAnswerError && session.isIdle;
      if (session === this.#session && session.isOpen && this.#server.isCostlyToStart && !isStuck) {
        this.#server.warn(`Its tools could not be listed again: ${messageOf(error)}`);
        return session;
      }
      session.retire();
      throw error;
    }
  }

  #watchIdleness(): void {
    const { idleMs } = this.#server;
    if (idleMs > 0 && !this.#isStopped)
      this.#idleTimer ??= setTimeout(() => this.#releaseIfIdle(), idleMs).unref();
  }

  /** A server that is down goes on being tried, so that its state stays true. */
  #releaseIfIdle(): void {
    if (this.#server.isInUse() || this.#listing || this.#lastFailure) return this.noteUse();
    clearTimeout(this.#timer);
    this.#released = this.#session?.close();
    this.#idleTimer = this.#session = undefined;
    this.#server.onState({ status: "idle" });
  }

  #noteChange(): void {
    if (!this.#isStale && !this.#listing) this.#refreshIn(this.#server.changeDelayMs);
    this.#isStale = true;
  }

  #noteLoss(problem: string | undefined): void {
    if (this.#listing) this.#isStale = true;
    else if (problem === undefined) this.#refreshIn(this.#nextBackoffMs());
    else if (!this.#lastFailure) this.#fail(new NotSentError(problem));
  }

  #fail(error: unknown): void {
    if (this.#isStopped) return;
    const waitMs = this.#nextBackoffMs();
    this.#lastFailure = { error, retryAt: performance.now() + waitMs };
    this.#server.onState({ status: "down", problem: messageOf(error) });
    this.#refreshIn(waitMs);
  }

  #nextBackoffMs(): number {
    if (!this.#lastFailure && performance.now() - this.#openedAt > STABLE_AFTER_MS) this.#failures = 0;
    return Math.min(BACKOFF_FIRST_MS * 2 ** this.#failures++, BACKOFF_MAX_MS);
  }

  #refreshIn(delayMs: number): void {
    clearTimeout(this.#timer);
    if (!this.#isStopped) this.#timer = setTimeout(() => void this.refresh(), delayMs).unref();
  }
}
