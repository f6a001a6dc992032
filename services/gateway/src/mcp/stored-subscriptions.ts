import { hash } from "node:crypto";
import { type Bus, RECORD_BYTES_MAX } from "@reprise/bus";
import { parseRequest, type Principal, RefusedError, subscriptions } from "@reprise/contracts";
import type { HttpSession } from "@reprise/mcp";

const CHANGED = "mcp.subscriptions";
/** Of one key. A client seldom says that it has left, so the oldest make way. */
const SESSIONS_MAX = 64;

/** Each session's URIs, the most recently changed last. */
type Stored = [session: string, uris: readonly string[]][];
type Subscriptions = HttpSession["subscriptions"];

/** The subscriptions of a client on HTTP before 2026-07-28, whose requests and stream may reach different gateways. */
export class StoredSubscriptions implements Subscriptions {
  constructor(
    private readonly bus: Pick<Bus, "records" | "signals">,
    private readonly who: Principal,
    private readonly sessionId: string | undefined,
  ) {}

  async update(change: (uris: readonly string[]) => readonly string[]): Promise<void> {
    if (this.sessionId === undefined)
      throw new RefusedError("invalid_request", "Send the Mcp-Session-Id header that initialize gave.");
    const { records, signals } = this.bus;
    const { tenant } = this.who;
    const session = this.#session;
    for (;;) {
      const { stored, revision, uris: before } = await this.#read();
      const { uris } = parseRequest(subscriptions, { uris: change(before) }, "subscription");
      if (before.length + uris.length === 0) return;
      const next = stored.filter(([id]) => id !== session).slice(1 - SESSIONS_MAX);
      if (uris.length > 0) next.push([session, uris]);
      while (next.length > 1 && Buffer.byteLength(JSON.stringify(next)) > RECORD_BYTES_MAX) next.shift();
      if ((await records.put(tenant, this.#key, JSON.stringify(next), revision)) !== undefined)
        return signals.broadcast(CHANGED, tenant, session);
    }
  }

  async watch(onChange: (uris: readonly string[]) => Promise<void>): Promise<() => Promise<void>> {
    const session = this.#session;
    let told = Promise.resolve();
    const tell = (): Promise<void> =>
      (told = told.then(async () => onChange((await this.#read()).uris)).catch(() => {}));
    const stop = await this.bus.signals.listen(CHANGED, (tenant, changed) => {
      if (tenant === this.who.tenant && changed === session) void tell();
    });
    await tell();
    return stop;
  }

  get #key(): string {
    return `subscriptions/${hash("sha256", this.who.id)}`;
  }

  get #session(): string {
    return hash("sha256", this.sessionId ?? "");
  }

  async #read(): Promise<{ stored: Stored; revision: number; uris: readonly string[] }> {
    const { value = "[]", revision = 0 } = (await this.bus.records.get(this.who.tenant, this.#key)) ?? {};
    const stored = JSON.parse(value) as Stored;
    return { stored, revision, uris: new Map(stored).get(this.#session) ?? [] };
  }
}
