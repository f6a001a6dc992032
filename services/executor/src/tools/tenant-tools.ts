import { type Lookup, lookUp, pathOfTool, resolveTool } from "@reprise/util/tool-names";
import { isStricter, judgeCall } from "./argument-rules.ts";
import type { ServerSet } from "./server-set.ts";
import type { ServerTools } from "./server-tools.ts";
import { callStd, type StdDependencies } from "./std.ts";
import type { ResolvedTool, ToolRequest, ToolResult } from "./toolbox.ts";

// The official server SDKs check a tool's output after it has run, and report a mismatch as if the call had failed.
const RAN_BUT_MISREPORTED = /^(MCP error -?\d+: )?Output validation error/;

/** Stops a call at the last moment. */
class Withdrawn extends Error {
  readonly result: ToolResult;

  constructor(result: ToolResult) {
    super();
    this.result = result;
  }
}

interface Target {
  readonly server: ServerTools;
  readonly tool: ResolvedTool;
}

function changed(id: string): ToolResult {
  return { kind: "error", message: `${id} was changed or removed just before the call, so it was not sent.` };
}

/**
 * Whether what cleared a call still holds. An approval covers the definition that was shown, and an admin may have
 * pointed a registered server elsewhere.
 */
function isCleared({ server, tool }: Target, { args, digest = tool.digest, verdict }: ToolRequest): boolean {
  const asks = judgeCall(tool, args).verdict === "ask";
  if (asks && verdict === "allow") return false;
  return digest === tool.digest || !(server.isRegistered || asks);
}

function notSignedIn(server: string, person: string | undefined): ToolResult {
  if (person !== undefined)
    return {
      kind: "error",
      message: `The server "${server}" needs you to sign in first.`,
      needsSignIn: true,
    };
  const message = `The call was not sent. "${server}" acts with the rights of whoever started the run, and someone else has changed the run or edited the call.`;
  return { kind: "error", message };
}

function unreadable(error: Error): ToolResult {
  return { kind: "unsent", reason: `The catalogue could not be read: ${error.message}` };
}

/** Every write asks, and a server gives the same list until it changes. */
const cachedByList = new WeakMap<readonly ResolvedTool[], readonly ResolvedTool[]>();

function cachedAmong(tools: readonly ResolvedTool[]): readonly ResolvedTool[] {
  const cached = cachedByList.get(tools) ?? tools.filter(({ cacheTtlMs }) => cacheTtlMs !== undefined);
  cachedByList.set(tools, cached);
  return cached;
}

/** One tenant's tools under its policy. No connection, token or listing is shared with another tenant. */
export class TenantTools {
  readonly servers: ServerSet;
  readonly #std: StdDependencies;

  constructor(std: StdDependencies, servers: ServerSet) {
    this.#std = std;
    this.servers = servers;
  }

  async resolve(path: readonly string[]): Promise<Lookup<ResolvedTool>> {
    const lookup = resolveTool(await this.servers.resolved(), path);
    if (lookup.kind !== "unknown") return lookup;
    // The server may have been registered a moment ago, and its stored list may be older than what is now starting.
    await this.servers.catchUp();
    const server = lookUp(this.servers.all(), path[0] ?? "", "server");
    if (server.kind === "found") await server.found.start();
    return resolveTool(await this.servers.resolved(), path);
  }

  async resolveForSending(path: readonly string[]): Promise<Lookup<ResolvedTool>> {
    const lookup = await this.resolve(path);
    const isWanted = lookup.kind === "found" && lookup.found.verdict !== "deny";
    const server = isWanted ? this.servers.get(lookup.found.server) : undefined;
    if (!server?.isIdle) return lookup;
    await server.start();
    return this.resolve(path);
  }

  async toleratesStaleness(): Promise<boolean> {
    const servers = await this.servers.resolved();
    return servers.some(({ tools }) => tools.some(({ staleOkMs }) => staleOkMs !== undefined));
  }

  async cachedTools(): Promise<ResolvedTool[]> {
    const servers = await this.servers.resolved();
    const idOf = (written: string): string => {
      const lookup = resolveTool(servers, pathOfTool(written));
      return lookup.kind === "found" ? lookup.found.id : written;
    };
    return servers
      .flatMap(({ tools }) => cachedAmong(tools))
      .map((tool) => ({ ...tool, invalidationTriggers: tool.invalidationTriggers?.map(idOf) ?? [] }));
  }

  async call(request: ToolRequest): Promise<ToolResult> {
    const builtIn = callStd(this.#std, request);
    if (builtIn) return builtIn;
    let target: Target | undefined;
    try {
      target = await this.#targetOf(request.tool);
    } catch (error) {
      return unreadable(error as Error);
    }
    if (!target) return { kind: "error", message: `The tool ${request.tool} no longer exists.` };
    const { tool } = target;
    if (judgeCall(tool, request.args).verdict === "deny")
      return { kind: "error", message: `Policy denies ${request.tool}.` };
    if (!isCleared(target, request)) return changed(tool.id);
    return this.#send(target, request);
  }

  async #targetOf(id: string): Promise<Target | undefined> {
    const [serverName = "", name] = pathOfTool(id);
    const listed = (await this.servers.resolved()).find((one) => one.name === serverName);
    const server = this.servers.get(serverName);
    const tool = listed?.tools.find((one) => one.name === name);
    if (!server?.isStarting) return server && tool && { server, tool };
    await server.listed;
    return this.#targetOf(id);
  }

  async #send({ server, tool }: Target, request: ToolRequest): Promise<ToolResult> {
    // A run keeps its session with a stateful server whose entry has changed.
    const former = this.servers.formerOf(server.name, request.run);
    const beforeSend = async (): Promise<void> => {
      // Connecting lists the server again, and what was cleared as a read may have become a write.
      const now = await this.#targetOf(tool.id).catch((error: Error) => {
        throw new Withdrawn(unreadable(error));
      });
      if (
        now?.tool.effect !== tool.effect ||
        isStricter(now.tool, tool, request.args) ||
        !isCleared(now, { ...request, digest: tool.digest })
      )
        throw new Withdrawn(changed(tool.id));
      if (former && !former.defines(now.tool)) throw new Withdrawn(changed(tool.id));
      if (now.server !== server && !former)
        throw new Withdrawn({ kind: "unsent", reason: `The entry of ${server.name} has changed.` });
      return request.beforeSend();
    };
    try {
      const { args, raw, runtime, signal, whileWaiting, onProgress } = request;
      const upstream = await (former ?? server).upstreamFor(request.person, request.run);
      if (!upstream) return notSignedIn(server.name, request.person);
      const result = await upstream.call(
        {
          tool,
          args,
          raw,
          runtime,
          signal,
          beforeSend,
          whileWaiting,
          onProgress,
          ask: (question) => request.ask(question),
        },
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
      if (error instanceof Withdrawn) return error.result;
      throw error;
    }
  }
}
