import { hash } from "node:crypto";
import type { Bus } from "@reprise/bus";
import {
  type Completion,
  completion,
  CONTENT_KINDS,
  type ContentKind,
  type executorQueries,
  personOf,
  RefusedError,
  type RequestOf,
} from "@reprise/contracts";
import { messageOf } from "@reprise/util/errors";
import { isJsonObject, type JsonObject, parseJson } from "@reprise/util/json";
import { judgeCall } from "./argument-rules.ts";
import { readContentList } from "./content-list.ts";
import type { ResolvedTool, ServerAccess, Toolbox } from "./toolbox.ts";

const REQUEST_TIMEOUT_MS = 25_000;
/** Clients list everything when they connect, which should not start every idle server each time. */
const IDLE_LIST_MS = 3_600_000;
const COMPLETIONS_MAX = 100;
const INVALID_PARAMS = -32_602;

type Request<Name extends keyof typeof executorQueries> = RequestOf<(typeof executorQueries)[Name]>;

interface StoredList {
  readonly at: number;
  readonly source: string | undefined;
  readonly items: JsonObject[];
}

interface Dependencies {
  readonly toolbox: Toolbox;
  readonly bus: Pick<Bus, "records">;
}

function refuse(server: string, error: unknown): never {
  const code = (error as { code?: unknown }).code === INVALID_PARAMS ? "invalid_request" : "unavailable";
  throw new RefusedError(code, `${server}: ${messageOf(error)}`);
}

/** The requests about a server's content that read none of it, and so need no run. */
export class ContentRequests {
  constructor(private readonly deps: Dependencies) {}

  async list({ tenant, by, server: name, kind }: Request<"listContent">): Promise<JsonObject[]> {
    const { server, method } = await this.#target(tenant, name, kind);
    const { records } = this.deps.bus;
    const key = `content/${kind}/${hash("sha256", name)}`;
    const record = server.isIdle ? await records.get(tenant, key) : undefined;
    const stored = record && (parseJson(record.value) as unknown as StoredList);
    if (stored && stored.source === method.source && Date.now() - stored.at < IDLE_LIST_MS)
      return stored.items;

    const upstream = await server.upstreamFor(personOf(by));
    if (!upstream) return [];
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const items = await readContentList(kind, (list, params) => upstream.request(list, params, signal)).catch(
      (error: unknown) => refuse(name, error),
    );
    if (server.entry.transport === "stdio") {
      const list: StoredList = { at: Date.now(), source: method.source, items };
      // A list that is too large for a record is asked for each time.
      await records.put(tenant, key, JSON.stringify(list)).catch(() => records.delete(tenant, key));
    }
    return items;
  }

  /** Completions are the server's data, and nobody can approve one at each keystroke. So a gated server gives none. */
  async complete({ tenant, by, server: name, params }: Request<"complete">): Promise<Completion> {
    const kind = params.ref.type === "ref/prompt" ? "prompts" : "resources";
    const { server, method } = await this.#target(tenant, name, kind);
    if (method.verdict !== "allow" || !server.about?.capabilities.completions) return { values: [] };
    const upstream = await server.upstreamFor(personOf(by));
    if (!upstream) return { values: [] };
    const reply = await upstream
      .request("completion/complete", params as JsonObject, AbortSignal.timeout(REQUEST_TIMEOUT_MS))
      .catch((error: unknown) => refuse(name, error));
    const { values, total, hasMore } = isJsonObject(reply.completion) ? reply.completion : ({} as JsonObject);
    const all = Array.isArray(values) ? values.filter((value) => typeof value === "string") : [];
    return {
      values: all.slice(0, COMPLETIONS_MAX),
      total: completion.shape.total.safeParse(total).data,
      hasMore: all.length > COMPLETIONS_MAX || completion.shape.hasMore.safeParse(hasMore).data,
    };
  }

  /** For a server that never tells of changes, it does nothing. */
  async subscribe({ tenant, server: name, uri }: Request<"subscribe">): Promise<void> {
    const { server, method } = await this.#target(tenant, name, "resources");
    if (judgeCall(method, { uri }).verdict === "deny")
      throw new RefusedError("forbidden", `Policy denies ${uri}.`);
    if (!server.about?.capabilities.subscriptions || method.stateful || method.perPerson) return;
    await server.upstream.shared.subscribe(uri).catch((error: unknown) => refuse(name, error));
  }

  async #target(
    tenant: string,
    name: string,
    kind: ContentKind,
  ): Promise<{ server: ServerAccess; method: ResolvedTool }> {
    const { toolbox } = this.deps;
    const lookup = await toolbox.resolve(tenant, [name, CONTENT_KINDS[kind].method]);
    const server = toolbox.serverOf(tenant, name);
    if (!server || lookup.kind !== "found" || lookup.found.verdict === "deny")
      throw new RefusedError("not_found", `There is no server ${JSON.stringify(name)} with ${kind}.`);
    return { server, method: lookup.found };
  }
}
