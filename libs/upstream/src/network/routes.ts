// How a request reaches its server: directly or through a proxy, and under the address guard either way.
import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent, type RequestOptions } from "node:https";
import type { Socket } from "node:net";
import { agentOptionsFor, hostOf, proxyFor } from "@reprise/util/proxy";
import { type AddressGuard, NOT_PUBLIC } from "./address-guard.ts";

// Below the 5 s of common servers. A socket that the server closes as a write leaves puts that write in doubt.
const IDLE_SOCKET_MS = 4000;

const freedAt = new WeakMap<Socket, number>();

/** Also by the clock: after a stall of this thread, neither the idle timer nor the server's close has been seen yet. */
export function isStillOpen(socket: Socket): boolean {
  const idleMs = performance.now() - (freedAt.get(socket) ?? Infinity);
  return socket.readable && socket.writable && idleMs < IDLE_SOCKET_MS;
}

export type Route = Pick<RequestOptions, "agent" | "hostname" | "servername">;

/** One server's pools of connections. */
export class Routes {
  readonly #guard: AddressGuard | undefined;
  readonly #agents = new Map<string, HttpAgent>();

  constructor(guard: AddressGuard | undefined) {
    this.#guard = guard;
  }

  /** Rejects with the reason if there is no way. */
  async to(url: URL): Promise<Route> {
    const guard = this.#guard;
    if (guard?.refuses(url)) throw new Error(NOT_PUBLIC);
    const proxy = proxyFor(url);
    const host = hostOf(url);
    if (!proxy || !guard?.mustResolve(host)) return { agent: this.#agent(url, proxy) };
    // A proxy would resolve the name out of the guard's sight. A tunnel can be asked for by the address that was
    // checked, but a plain request names its host to the proxy, so it goes directly.
    if (url.protocol !== "https:") return { agent: this.#agent(url, undefined) };
    const [{ address }] = await guard.addressesOf(host);
    return { agent: this.#agent(url, proxy), hostname: address, servername: host };
  }

  close(): void {
    for (const agent of this.#agents.values()) agent.destroy();
  }

  #agent({ protocol }: URL, proxy: URL | undefined): HttpAgent {
    const key = `${protocol} ${proxy?.href}`;
    let agent = this.#agents.get(key);
    if (!agent) {
      const way = proxy ? agentOptionsFor(proxy) : this.#guard && { lookup: this.#guard.lookup };
      agent = new (protocol === "https:" ? HttpsAgent : HttpAgent)({
        keepAlive: true,
        timeout: IDLE_SOCKET_MS,
        ...way,
      });
      agent.prependListener("free", (socket: Socket) => freedAt.set(socket, performance.now()));
      this.#agents.set(key, agent);
    }
    return agent;
  }
}
