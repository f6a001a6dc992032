import { isDeepStrictEqual } from "node:util";
import type { Config, ServerEntry } from "@reprise/config";
import { DEFAULT_TENANT } from "@reprise/contracts";
import type { Catalogue, Control, Registration, Registrations } from "@reprise/control";
import type { LiveConfig, LiveSections } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";
import { loadEntry } from "@reprise/upstream";
import { within } from "@reprise/util/waiting";
import { CataloguePublisher } from "./catalogue-publisher.ts";
import { ListingRecorder } from "./listing-recorder.ts";
import {
  type ResolvedServer,
  type ServerDefinition,
  type ServerListener,
  ServerTools,
} from "./server-tools.ts";
import { STD } from "./std.ts";
import type { UpstreamFactory } from "./upstream-factory.ts";

const UNREADABLE =
  "Its entry cannot be decrypted. The operator must restore the key to REPRISE_ENCRYPTION_KEYS, or an admin register it again.";

/** How long a changed server waits for its old process, which may hold a port or a lock, to finish its calls. */
const HANDOVER_MS = 5000;
const NOTHING_FILED: LiveSections = { mcpServers: {}, permissions: {} };

export interface ServerSetDependencies extends Pick<Config, "catalogue"> {
  readonly liveConfig: LiveConfig;
  readonly control: Control;
  readonly logger: Logger;
  readonly upstreams: UpstreamFactory;
}

interface Loaded extends Registration {
  readonly entry: ServerEntry | undefined;
}

/** A tenant's servers, kept in line with the file and its registrations, and the catalogue kept in line with them. */
export class ServerSet {
  readonly #dependencies: ServerSetDependencies;
  readonly #tenant: string;
  readonly #publisher: CataloguePublisher;
  readonly #recorder: ListingRecorder;
  readonly #servers = new Map<string, ServerTools>();
  readonly #unreadable = new Map<string, ResolvedServer>();
  readonly #retiring = new Set<ServerTools>();
  /** The version in use of each registered server. */
  readonly #versions = new Map<string, string>();
  readonly #stopListening: () => void;
  #filed = NOTHING_FILED;
  #applied: Registrations | undefined;
  #applying: Promise<unknown> = Promise.resolve();
  #published: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  /** Connects to nothing until it is first asked. */
  constructor(dependencies: ServerSetDependencies, tenant: string) {
    this.#dependencies = dependencies;
    this.#tenant = tenant;
    this.#recorder = new ListingRecorder(dependencies.control, tenant);
    this.#publisher = new CataloguePublisher(dependencies, tenant, async (name) =>
      (await this.resolved()).find((server) => server.name === name),
    );
    this.#stopListening = dependencies.control.seenTools.onChange((changed) => {
      if (changed === tenant) this.amendmentsChanged();
    });
  }

  /** As of the latest call of `resolved`. */
  get(name: string): ServerTools | undefined {
    return this.#servers.get(name);
  }

  all(): ServerTools[] {
    return [...this.#servers.values()];
  }

  /** The server as it was before its entry changed, if the run still has a session with it. */
  formerOf(name: string, run: string): ServerTools | undefined {
    return [...this.#retiring].find((one) => one.name === name && one.upstream.holdsSessionOf(run));
  }

  async endRun(run: string): Promise<void> {
    const open = [...this.#servers.values(), ...this.#retiring];
    await Promise.all(open.map(({ upstream }) => upstream.endRun(run)));
  }

  /** Every server under the policy, as far as this process has heard of both. */
  async resolved(): Promise<ResolvedServer[]> {
    const { servers, policy } = this.#dependencies.control;
    const registrations = await servers.current(this.#tenant);
    if (!this.#isInLineWith(registrations)) await this.#follow();
    const amendments = await policy.current(this.#tenant);
    let seen = await this.#recorder.seen();
    while (this.#recorder.isBehind) seen = await this.#recorder.seen();
    const { policies } = this.#applied ?? registrations;
    const { permissions } = this.#filed;
    const listed = [...this.#servers].map(([name, one]) =>
      one.resolved({
        filed: Object.hasOwn(permissions, name) ? permissions[name] : undefined,
        own: policies.get(name),
        amendments,
        seen: seen.get(name),
      }),
    );
    return [STD, ...listed, ...this.#unreadable.values()];
  }

  /** Takes in every change that was made before the call. */
  async catchUp(): Promise<void> {
    const { servers, policy, seenTools } = this.#dependencies.control;
    await Promise.all([servers, policy, seenTools].map((view) => view.latest(this.#tenant)));
    await this.resolved();
  }

  /** Settles once the catalogue shows the entries and the policy as they are now. */
  async published(): Promise<void> {
    await this.catchUp();
    await this.#published;
    await this.#publisher.publish([]);
  }

  amendmentsChanged(): void {
    const settled = this.all().filter(({ isStarting }) => !isStarting);
    void this.#publisher.publish(settled.map(({ name }) => name));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#stopListening();
    await this.#applying;
    const open = [...this.#servers.values(), ...this.#retiring];
    await Promise.all([this.#publisher.close(), ...open.map(({ upstream }) => upstream.close())]);
  }

  /** The configuration file belongs to the default tenant alone. */
  get #saved(): LiveSections {
    return this.#tenant === DEFAULT_TENANT ? this.#dependencies.liveConfig.current : NOTHING_FILED;
  }

  #isInLineWith(registrations: Registrations): boolean {
    return registrations === this.#applied && this.#saved === this.#filed;
  }

  #follow(): Promise<void> {
    const applied = this.#applying.then(() => this.#apply());
    this.#applying = applied.catch(() => {});
    return applied;
  }

  async #apply(): Promise<void> {
    const { control } = this.#dependencies;
    const registrations = await control.servers.current(this.#tenant);
    if (this.#isInLineWith(registrations) || this.#isClosed) return;
    const filed = this.#saved;
    const [stored, loaded] = await Promise.all([
      control.catalogue.latest(this.#tenant),
      this.#loadChanged(registrations, filed),
    ]);
    // An entry is deleted as soon as the next has taken its place.
    const hasGap = loaded.some(({ entry }) => !entry);
    if (hasGap && (await control.servers.latest(this.#tenant)) !== registrations) return this.#apply();

    const gone = [...this.#versions]
      .filter(
        ([name, version]) =>
          registrations.servers.get(name)?.version !== version || Object.hasOwn(filed.mcpServers, name),
      )
      .map(([name]) => name);
    for (const name of gone) void this.#remove(name);
    if (!this.#applied) {
      for (const server of stored) if (server.name !== STD.name) this.#recorder.addStored(server);
    }
    const removed = this.#followFile(filed, stored);
    for (const one of loaded) this.#add(one, stored);
    const hasFileChanged = this.#applied !== undefined && filed !== this.#filed;
    this.#applied = registrations;
    this.#filed = filed;
    this.#publish([STD.name, ...stored.map(({ name }) => name), ...gone]);
    if (!hasFileChanged) return;
    // These need not wait for a server that is slow to start.
    void this.#publisher.publish(removed);
    this.amendmentsChanged();
  }

  /** Starts the file's new and changed servers. Gives the names of those that it no longer has. */
  #followFile({ mcpServers }: LiveSections, stored: Catalogue): string[] {
    const removed = Object.keys(this.#filed.mcpServers).filter((name) => !Object.hasOwn(mcpServers, name));
    for (const name of removed) void this.#remove(name);
    for (const [name, entry] of Object.entries(mcpServers)) {
      const running = this.#servers.get(name);
      if (isDeepStrictEqual(running?.entry, entry)) continue;
      const retired = running && within(this.#remove(name, { afterSessions: true }), HANDOVER_MS);
      const isSoleProcess = entry.transport === "stdio" && !entry.stateful;
      this.#start(
        { name, entry, version: undefined, startsAfter: isSoleProcess ? retired : undefined },
        stored,
      );
    }
    return removed;
  }

  #loadChanged({ servers }: Registrations, { mcpServers }: LiveSections): Promise<Loaded[]> {
    const changed = [...servers.values()].filter(
      ({ name, version }) => !Object.hasOwn(mcpServers, name) && this.#versions.get(name) !== version,
    );
    const vault = this.#dependencies.upstreams.vaultOf(this.#tenant);
    return Promise.all(changed.map(async (one) => ({ ...one, entry: await loadEntry(vault, one) })));
  }

  #add({ name, version, entry }: Loaded, stored: Catalogue): void {
    this.#versions.set(name, version);
    if (entry) return this.#start({ name, entry, version }, stored);
    this.#dependencies.logger.error({ tenant: this.#tenant, server: name }, UNREADABLE);
    const down = { status: "down", problem: UNREADABLE, parallel: false, tools: [] } as const;
    this.#unreadable.set(name, { name, ...down });
  }

  #start(wanted: Omit<ServerDefinition, "tenant">, stored: Catalogue): void {
    const { name } = wanted;
    const definition = { ...wanted, tenant: this.#tenant };
    const before = stored.find((server) => server.name === name);
    const listener: ServerListener = {
      onListed: (tools) => this.#recorder.addListed(name, tools),
      onChange: () => void this.#publisher.publish([name]),
    };
    this.#servers.set(name, new ServerTools(this.#dependencies, definition, before, listener));
  }

  /** Settles once the server has finished its calls and closed. */
  async #remove(name: string, when?: { afterSessions: boolean }): Promise<void> {
    const server = this.#servers.get(name);
    this.#versions.delete(name);
    this.#unreadable.delete(name);
    this.#servers.delete(name);
    if (!server) return;
    this.#retiring.add(server);
    await server.upstream.retire(when).finally(() => this.#retiring.delete(server));
  }

  /** Servers that are starting are waited for, so that the catalogue does not show them without their tools. */
  #publish(names: readonly string[]): void {
    const starting = this.all().filter(({ isStarting }) => isStarting);
    const listed = Promise.all(starting.map((server) => server.listed));
    this.#published = within(listed, this.#dependencies.catalogue.waitMs).then(() =>
      this.#publisher.publish([...names, ...this.#servers.keys(), ...this.#unreadable.keys()]),
    );
  }
}
