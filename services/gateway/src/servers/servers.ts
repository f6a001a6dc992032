import { randomUUID } from "node:crypto";
import { type Bus, type Messenger, NoReplyError } from "@reprise/bus";
import {
  type Config,
  type HttpServer,
  registeredServer,
  type ServerEntry,
  serverNameProblem,
} from "@reprise/config";
import {
  DEFAULT_TENANT,
  executorQueries,
  type PolicyListing,
  type PolicyView,
  type Principal,
  RefusedError,
  type ResealReport,
  type ServerChange,
  type ServerListing,
  type ServerPolicy,
  type ServerRequest,
  type ServerView,
} from "@reprise/contracts";
import type { Control, Registration, Registrations } from "@reprise/control";
import type { LiveConfig } from "@reprise/platform/context";
import {
  AddressGuard,
  deleteEntry,
  loadEntry,
  loadServerRequest,
  NOT_PUBLIC,
  saveEntry,
  Vault,
} from "@reprise/upstream";
import { sameJson } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";
import { checkVersion, type ExpectedVersions, versionOf } from "../routing/versions.ts";
import { acceptChanges } from "./accept.ts";
import { changedEntry } from "./entry-change.ts";
import { secretsOf } from "./secrets.ts";
import { healthOf, outlineOf, withWarnings } from "./views.ts";

/** How long a listing waits for an executor, and how much longer than for its servers a change does. */
const EXECUTOR_WAIT_MS = 2000;
const POLICY_BYTES_MAX = 256 * 1024;

const noSuchServer = (): RefusedError => new RefusedError("not_found", "There is no server of that name.");

/** Of all the tenant's own policies. */
const listingVersionOf = ({ policies }: Registrations): string => versionOf(Object.fromEntries(policies));

function checkEntryVersion(
  expected: ExpectedVersions,
  name: string,
  known: Registration | undefined,
  replaces: boolean,
): void {
  checkVersion(expected, { what: `The server "${name}"`, versions: known ? [known.version] : [], replaces });
}

interface Dependencies extends Pick<Config, "tenantServers" | "catalogue"> {
  readonly liveConfig: LiveConfig;
  readonly vaultKey: Buffer;
  readonly encryptionKeys: readonly Buffer[] | undefined;
  readonly bus: Bus;
  readonly messenger: Messenger;
  readonly control: Control;
}

/** A tenant's servers and the policy over them: the configuration file's, and what its admins have set. */
export class Servers {
  constructor(private readonly deps: Dependencies) {}

  async list(tenant: string): Promise<ServerListing> {
    await this.#awaitCatalogue(tenant, 0);
    const configuration = tenant === DEFAULT_TENANT ? this.deps.liveConfig.status : undefined;
    return { servers: await this.#views(tenant), configuration };
  }

  async show(tenant: string, name: string, waitMs?: number): Promise<ServerView> {
    await this.#awaitCatalogue(tenant, waitMs);
    const view = (await this.#views(tenant)).find((server) => server.name === name);
    if (!view) throw noSuchServer();
    return view;
  }

  async register(
    by: Principal,
    name: string,
    request: ServerRequest,
    expected: ExpectedVersions,
  ): Promise<ServerView> {
    const { tenant } = by;
    const entry = registeredServer(request);
    this.#checkRegistrable(tenant, name, entry);
    const known = (await this.#registrations(tenant)).servers.get(name);
    const before = known && (await loadEntry(this.#vault(tenant), known));
    if (!sameJson(before, entry)) {
      // Checked here too, so that a refused change forgets nothing.
      checkEntryVersion(expected, name, known, known !== undefined);
      if (before?.url !== entry.url) await this.#forgetAmendments(by, name);
      await this.#replace(by, name, request, entry, expected);
    }
    return this.show(tenant, name);
  }

  /** Changes a part of an entry, whose secrets nobody can read in order to send them back. */
  async change(
    by: Principal,
    name: string,
    change: ServerChange,
    expected: ExpectedVersions,
  ): Promise<ServerView> {
    this.#checkNotInConfigFile(by.tenant, name);
    const known = (await this.#registrations(by.tenant)).servers.get(name);
    if (!known) throw noSuchServer();
    checkEntryVersion(expected, name, known, false);
    const entry = await loadServerRequest(this.#vault(by.tenant), known);
    if (!entry)
      throw new RefusedError("invalid_request", "Its stored entry cannot be read. Replace the whole entry.");
    return this.register(by, name, changedEntry(entry, change), [known.version]);
  }

  async remove(by: Principal, name: string, expected: ExpectedVersions): Promise<ServerView[]> {
    const { tenant } = by;
    let removed: Registration | undefined;
    await this.deps.control.servers.update(tenant, ({ servers }) => {
      removed = servers.get(name);
      if (!removed) {
        this.#checkNotInConfigFile(tenant, name);
        throw noSuchServer();
      }
      checkEntryVersion(expected, name, removed, false);
      return { type: "server.unregistered", by, server: name };
    });
    if (removed) await deleteEntry(this.#vault(tenant), removed);
    await this.#forgetAmendments(by, name);
    await this.#awaitCatalogue(tenant);
    return this.#views(tenant);
  }

  async policies(tenant: string): Promise<PolicyListing> {
    const registrations = await this.#registrations(tenant);
    const names = new Set([...this.#configured(tenant).keys(), ...registrations.servers.keys()]);
    const servers = [...names].map((name) => this.#policyView(tenant, name, registrations));
    return { servers, version: listingVersionOf(registrations) };
  }

  async policy(tenant: string, server: string): Promise<PolicyView> {
    const registrations = await this.#registrations(tenant);
    this.#checkHasPolicy(tenant, server, registrations);
    return this.#policyView(tenant, server, registrations);
  }

  /** With no policy, the server is left to the configuration file's, or to none. */
  async setPolicy(
    by: Principal,
    server: string,
    policy: ServerPolicy | undefined,
    expected: ExpectedVersions,
  ): Promise<PolicyView> {
    const { tenant } = by;
    if (Buffer.byteLength(JSON.stringify(policy ?? {})) > POLICY_BYTES_MAX)
      throw new RefusedError("too_large", `A server's policy may have ${POLICY_BYTES_MAX} bytes.`);
    const registrations = await this.deps.control.servers.update(tenant, (state) => {
      this.#checkHasPolicy(tenant, server, state);
      const before = state.policies.get(server);
      if (sameJson(before, policy)) return undefined;
      checkVersion(expected, {
        what: `The policy over "${server}"`,
        versions: [versionOf(before), listingVersionOf(state)],
        replaces: before !== undefined && policy !== undefined,
      });
      return policy ? { type: "policy.set", by, server, policy } : { type: "policy.cleared", by, server };
    });
    await this.#awaitCatalogue(tenant);
    return this.#policyView(tenant, server, registrations);
  }

  /** Gives the ids of the tools that were accepted. */
  async accept(by: Principal, name: string, version: string): Promise<string[]> {
    const { control } = this.deps;
    const seen = await control.seenTools.latest(by.tenant);
    await this.#awaitCatalogue(by.tenant);
    const server = (await control.catalogue.latest(by.tenant)).find((one) => one.name === name);
    if (!server) throw noSuchServer();
    const accepted = await acceptChanges(control, by, server, version, seen);
    await this.#awaitCatalogue(by.tenant);
    return accepted;
  }

  /** Encrypts every stored secret under the first key, so that the other keys can be dropped. */
  async reseal(tenants: readonly string[]): Promise<ResealReport> {
    const report: ResealReport = { resealed: 0, current: 0, unreadable: [] };
    for (const tenant of tenants) {
      const vault = this.#vault(tenant);
      const secrets = await secretsOf(vault, this.#configured(tenant), await this.#registrations(tenant));
      for (const { server, name } of secrets) {
        const outcome = await vault.reseal(name);
        if (outcome === "unreadable") report.unreadable.push({ tenant, server });
        else if (outcome !== "absent") report[outcome]++;
      }
    }
    return report;
  }

  /** A policy outlasts a server that has left the configuration file. */
  #checkHasPolicy(tenant: string, server: string, { servers, policies }: Registrations): void {
    if (!servers.has(server) && !this.#configured(tenant).has(server) && !policies.has(server))
      throw noSuchServer();
  }

  #checkRegistrable(tenant: string, name: string, entry: HttpServer): void {
    const problem = serverNameProblem(name);
    if (problem) throw new RefusedError("invalid_request", problem);
    this.#checkNotInConfigFile(tenant, name);
    // Only to say so early. The executor judges each connection.
    if (new AddressGuard(this.deps.tenantServers.allow).refuses(new URL(entry.url)))
      throw new RefusedError("invalid_request", `The server cannot be registered: ${NOT_PUBLIC}.`);
  }

  #checkNotInConfigFile(tenant: string, name: string): void {
    if (!this.#configured(tenant).has(name)) return;
    throw new RefusedError(
      "name_taken",
      `The server "${name}" is in the configuration file. Change it there.`,
    );
  }

  /** The entry is stored before the event that names it, and the one that it replaces is deleted after. */
  async #replace(
    by: Principal,
    name: string,
    request: ServerRequest,
    entry: HttpServer,
    expected: ExpectedVersions,
  ): Promise<void> {
    const { control, tenantServers } = this.deps;
    const { max } = tenantServers;
    const vault = this.#vault(by.tenant);
    const version = randomUUID();
    await saveEntry(vault, { name, version }, request);
    let replaced: Registration | undefined;
    try {
      await control.servers.update(by.tenant, ({ servers }) => {
        replaced = servers.get(name);
        checkEntryVersion(expected, name, replaced, replaced !== undefined);
        if (!replaced && servers.size >= max)
          throw new RefusedError("forbidden", `A tenant may register ${max} servers (tenantServers.max).`);
        return { type: "server.registered", by, server: name, version, outline: outlineOf(entry) };
      });
    } catch (error) {
      // After any other failure the event may be on the log all the same.
      if (error instanceof RefusedError && error.code !== "unavailable")
        await deleteEntry(vault, { name, version }, replaced);
      throw error;
    }
    if (replaced) await deleteEntry(vault, replaced, { name, version });
  }

  /** An approver vouched for a tool of one server, and not for whatever next takes its name. */
  async #forgetAmendments(by: Principal, server: string): Promise<void> {
    const { policy } = this.deps.control;
    const tools = [...(await policy.latest(by.tenant)).keys()].filter((id) => pathOfTool(id)[0] === server);
    for (const tool of tools) {
      await policy.update(by.tenant, (amendments) =>
        amendments.has(tool) ? { type: "policy.restored", by, tool } : undefined,
      );
    }
  }

  /** With no executor to be had, the change stands all the same, and the catalogue follows later. */
  async #awaitCatalogue(tenant: string, waitMs = this.deps.catalogue.waitMs): Promise<void> {
    const timeoutMs = waitMs + EXECUTOR_WAIT_MS;
    try {
      await this.deps.messenger.ask(executorQueries.catalogue, { tenant }, { timeoutMs });
    } catch (error) {
      if (!(error instanceof NoReplyError)) throw error;
    }
  }

  async #views(tenant: string): Promise<ServerView[]> {
    const [{ servers }, catalogue] = await Promise.all([
      this.#registrations(tenant),
      this.deps.control.catalogue.latest(tenant),
    ]);
    const listed = new Map(catalogue.map((server) => [server.name, server]));
    const configured = this.#configured(tenant);
    const registered = [...servers.values()].filter(({ name }) => !configured.has(name));
    return [
      ...[...configured].map(([name, entry]): ServerView => {
        return { name, definedIn: "file", ...outlineOf(entry), ...healthOf(listed.get(name)) };
      }),
      ...registered.map(({ name, version, outline }): ServerView => {
        return { name, definedIn: "api", version, ...outline, ...healthOf(listed.get(name), version) };
      }),
    ].map((view) => withWarnings(view, catalogue));
  }

  #policyView(tenant: string, server: string, { policies }: Registrations): PolicyView {
    const { permissions } = this.deps.liveConfig.current;
    const isInConfigFile = tenant === DEFAULT_TENANT && Object.hasOwn(permissions, server);
    const own = policies.get(server);
    const version = versionOf(own);
    return {
      server,
      file: isInConfigFile ? permissions[server] : undefined,
      own: own && { ...own, version },
      version,
    };
  }

  #configured(tenant: string): ReadonlyMap<string, ServerEntry> {
    return new Map(tenant === DEFAULT_TENANT ? Object.entries(this.deps.liveConfig.current.mcpServers) : []);
  }

  #registrations(tenant: string): Promise<Registrations> {
    return this.deps.control.servers.latest(tenant);
  }

  #vault(tenant: string): Vault {
    return new Vault(this.deps.bus.records, tenant, this.deps);
  }
}
