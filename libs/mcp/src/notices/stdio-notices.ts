import type { Server } from "@modelcontextprotocol/server";
import { type ChangeNotice, type DirectoryEntry, parseRequest, subscriptions } from "@reprise/contracts";
import { sameJson } from "@reprise/util/json";
import { within } from "@reprise/util/waiting";
import type { GatewayApi, Subscriptions } from "../session/session.ts";
import type { LineTransport } from "../transports/line-transport.ts";
import { NoticeFeed } from "./notice-feed.ts";
import { listenIn, notificationOf, refusalOfListen } from "./notifications.ts";

/** Keeps the one client on stdio up to date: with the servers, their lists and its subscriptions. */
export class StdioNotices implements Subscriptions {
  /** The one that the client is speaking to. */
  server: Server | undefined;
  readonly #gateway: GatewayApi;
  readonly #feed: NoticeFeed;
  /** The resources of each open `subscriptions/listen`, by its id. */
  readonly #listens = new Map<unknown, readonly string[]>();
  #subscribed: readonly string[] = [];
  #servers: readonly DirectoryEntry[];
  /** The servers in the list of tools that the client was last given. */
  #listed: readonly DirectoryEntry[] | undefined;

  /** `expected` stands in for the servers until the gateway has answered. */
  constructor(gateway: GatewayApi, expected: readonly DirectoryEntry[]) {
    this.#gateway = gateway;
    this.#servers = expected;
    this.#feed = new NoticeFeed(gateway, (notice) => this.#take(notice));
  }

  /** As they were last known, if the gateway takes longer than this. */
  async servers(waitMs: number): Promise<readonly DirectoryEntry[]> {
    const fetching = this.#fetchServers().then(() => true);
    if (!(await within(fetching, waitMs))) void fetching.then(() => this.#tellIfChanged());
    return this.#servers;
  }

  async serversToList(waitMs: number): Promise<readonly DirectoryEntry[]> {
    return (this.#listed = await this.servers(waitMs));
  }

  async update(change: (uris: readonly string[]) => readonly string[]): Promise<void> {
    this.#subscribed = parseRequest(subscriptions, { uris: change(this.#subscribed) }, "subscription").uris;
    await this.follow();
  }

  /** Sees the client's messages before the SDK does, so that a listen is acknowledged only once it is in force. */
  intercept(transport: LineTransport): void {
    const deliver = transport.onmessage;
    transport.onmessage = (message) => {
      const listen = listenIn(message);
      if (listen?.uris.length) {
        const refusal = refusalOfListen(listen.id, [...new Set([...this.#uris, ...listen.uris])]);
        if (refusal) return void transport.send(refusal).catch(() => {});
        this.#listens.set(listen.id, listen.uris);
        return void this.follow().then(() => this.#listens.has(listen.id) && deliver?.(message));
      }
      const isCancel = "method" in message && message.method === "notifications/cancelled";
      if (isCancel && this.#listens.delete(message.params?.requestId)) void this.follow();
      deliver?.(message);
    };
  }

  follow(): Promise<void> {
    return this.#feed.follow(this.#uris);
  }

  close(): void {
    this.#feed.close();
  }

  get #uris(): string[] {
    return [...new Set([this.#subscribed, ...this.#listens.values()].flat())];
  }

  async #fetchServers(): Promise<void> {
    this.#servers = await this.#gateway.directory().catch(() => this.#servers);
  }

  #tellIfChanged(): void {
    if (!this.#listed || sameJson(this.#listed, this.#servers)) return;
    this.#listed = undefined;
    this.#take({ kind: "tools" });
  }

  #take(notice: ChangeNotice): void {
    const notification = notificationOf(notice);
    if (notification) this.server?.notification(notification).catch(() => {});
    else void this.#fetchServers().then(() => this.#tellIfChanged());
  }
}
