import { type Lookup, lookUp, pathOfTool, resolveTool } from "@reprise/contracts";
import type { Amendments, Catalogue } from "@reprise/control";
import type { ServiceContext } from "@reprise/service";
import { within } from "@reprise/waiting";
import { CataloguePublisher } from "./catalogue-publisher.ts";
import { type ResolvedServer, type ServerDefinition, ServerTools } from "./server-tools.ts";
import { listCapabilities, STD } from "./std.ts";
import type { ResolvedTool, ToolRequest, ToolResult } from "./toolbox.ts";

// The official server SDKs check a tool's output after it has run, and report a mismatch as if the call had failed.
const RAN_BUT_MISREPORTED = /^(MCP error -?\d+: )?Output validation error/;

class ToolChangedError extends Error {}

/** One tenant's servers under its policy. No connection, token or listing is shared with another tenant. */
export class TenantTools {
  readonly #context: ServiceContext;
  readonly #tenant: string;
  readonly #servers = new Map<string, ServerTools>();
  readonly #publisher: CataloguePublisher;
  /** Settles once the catalogue shows the entries and the policy as they are now. */
  readonly loaded: Promise<void>;

  /** Starts to list the servers. It waits only for the log. */
  static async open(
    context: ServiceContext,
    tenant: string,
    definitions: readonly ServerDefinition[],
  ): Promise<TenantTools> {
    const [stored] = await Promise.all([
      context.control.catalogue.latest(tenant),
      context.control.policy.latest(tenant),
    ]);
    return new TenantTools(context, tenant, definitions, stored);
  }

  private constructor(
    context: ServiceContext,
    tenant: string,
    definitions: readonly ServerDefinition[],
    stored: Catalogue,
  ) {
    this.#context = context;
    this.#tenant = tenant;
    this.#publisher = new CataloguePublisher(context, tenant, async (name) =>
      name === STD.name ? STD : this.#servers.get(name)?.resolved(await this.#amendments()),
    );
    for (const definition of definitions) {
      const { name } = definition;
      const before = stored.find((server) => server.name === name);
      this.#servers.set(
        name,
        new ServerTools(context, definition, before, () => void this.#publisher.publish([name])),
      );
    }
    const unknown = [...this.#servers.values()].filter(({ isKnown }) => !isKnown);
    const names = [STD.name, ...stored.map(({ name }) => name), ...this.#servers.keys()];
    this.loaded = within(
      Promise.all(unknown.map(({ listed }) => listed)),
      context.config.catalogue.waitMs,
    ).then(() => this.#publisher.publish(names));
  }

  policyChanged(): void {
    void this.#publisher.publish(this.#servers.keys());
  }

  async resolve(path: readonly string[]): Promise<Lookup<ResolvedTool>> {
    const servers = await this.#resolvedServers();
    const lookup = resolveTool(servers, path);
    if (lookup.kind !== "unknown") return lookup;
    // The stored list may be older than the server that is now starting.
    const server = lookUp(servers, path[0] ?? "", "server");
    if (server.kind === "found") await this.#servers.get(server.found.name)?.listed;
    return resolveTool(await this.#resolvedServers(), path);
  }

  async cachedTools(): Promise<ResolvedTool[]> {
    const servers = await this.#resolvedServers();
    const idOf = (written: string): string => {
      const lookup = resolveTool(servers, pathOfTool(written));
      return lookup.kind === "found" ? lookup.found.id : written;
    };
    return servers
      .flatMap(({ tools }) => tools.filter(({ cacheTtlMs }) => cacheTtlMs !== undefined))
      .map((tool) => ({ ...tool, invalidationTriggers: tool.invalidationTriggers?.map(idOf) ?? [] }));
  }

  async call(request: ToolRequest): Promise<ToolResult> {
    const [serverName = "", name] = pathOfTool(request.tool);
    if (request.tool === "std:cap_list") {
      await request.beforeSend();
      return listCapabilities(this.#context.control, this.#tenant);
    }
    const server = this.#servers.get(serverName);
    const amendments = await this.#amendments();
    const find = (): ResolvedTool | undefined =>
      server?.resolved(amendments).tools.find((tool) => tool.name === name);
    const tool = find();
    if (!server || !tool) return { kind: "error", message: `The tool ${request.tool} no longer exists.` };
    if (tool.verdict === "deny") return { kind: "error", message: `Policy denies ${request.tool}.` };
    const beforeSend = (): Promise<void> => {
      // Connecting lists the server again, and what was cleared as a read may have become a write.
      const now = find();
      if (now?.effect !== tool.effect || now.verdict !== tool.verdict) throw new ToolChangedError();
      return request.beforeSend();
    };
    try {
      const { args, signal } = request;
      const result = await server.upstream.call(
        { tool, args, signal, beforeSend, ask: (question) => request.ask(question) },
        request,
      );
      const didRun =
        result.kind === "error" && tool.effect === "write" && RAN_BUT_MISREPORTED.test(result.message);
      return didRun
        ? {
            kind: "unknown",
            reason: `The tool ran, but its server refused to pass on the result. ${result.message}`,
          }
        : result;
    } catch (error) {
      if (!(error instanceof ToolChangedError)) throw error;
      return {
        kind: "error",
        message: `The server changed or removed ${request.tool} just before the call, so it was not sent.`,
      };
    }
  }

  async endRun(run: string): Promise<void> {
    await Promise.all([...this.#servers.values()].map(({ upstream }) => upstream.endRun(run)));
  }

  async close(): Promise<void> {
    await Promise.all([
      this.#publisher.close(),
      ...[...this.#servers.values()].map(({ upstream }) => upstream.close()),
    ]);
  }

  #amendments(): Promise<Amendments> {
    return this.#context.control.policy.current(this.#tenant);
  }

  async #resolvedServers(): Promise<ResolvedServer[]> {
    const amendments = await this.#amendments();
    return [STD, ...[...this.#servers.values()].map((server) => server.resolved(amendments))];
  }
}
