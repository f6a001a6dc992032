import { hash } from "node:crypto";
import type { Bus, Messenger } from "@reprise/bus";
import {
  type Completion,
  type CompletionRequest,
  type ContentRead,
  type ContentReadRequest,
  executorQueries,
  type Principal,
  RefusedError,
  type RunView,
} from "@reprise/contracts";
import { qualifyUri } from "@reprise/util/content-names";
import { canonicalJson, type JsonObject } from "@reprise/util/json";
import type { Runs } from "../runs/runs.ts";
import type { ContentLists } from "./content-lists.ts";

/** How long the result of an approved read waits to be asked for again. */
const UNCOLLECTED_MS = 3_600_000;

type Wait = Pick<Parameters<Runs["view"]>[2], "waitMs" | "signal">;

interface Dependencies {
  readonly bus: Pick<Bus, "records">;
  readonly messenger: Messenger;
  readonly runs: Runs;
  readonly lists: ContentLists;
}

/** Reads and completes resources and prompts for a caller. */
export class Content {
  constructor(private readonly deps: Dependencies) {}

  /**
   * A read is a run, so policy, approvals and the journal apply. MCP gives a client no handle on one that waits, so the
   * same request from the same key joins that run, until its outcome has been given once.
   */
  async read(by: Principal, request: ContentReadRequest, wait: Wait): Promise<ContentRead> {
    const { records } = this.deps.bus;
    const { server, tool, input } = await this.#callFor(by, request);
    const key = `read/${hash("sha256", canonicalJson([by.id, server, input]))}`;
    const earlier = await records.get(by.tenant, key);
    const code = `return await mcp.std.${tool}(args);`;
    const run =
      (earlier && (await this.#uncollected(by, earlier.value, wait))) ??
      (await this.deps.runs.submit(by, { code, args: { server, ...input } }, wait));
    if (run.endedAt === undefined) await records.put(by.tenant, key, run.id);
    else if (earlier) await records.delete(by.tenant, key);
    return { server, run };
  }

  async complete(by: Principal, { ref, ...rest }: CompletionRequest): Promise<Completion> {
    const { lists, messenger } = this.deps;
    const isPrompt = ref.type === "ref/prompt";
    const { server, own } = await (isPrompt
      ? lists.locate(by, "prompts", ref.name)
      : lists.locate(by, "resources", ref.uri));
    const params = { ...rest, ref: isPrompt ? { ...ref, name: own } : { ...ref, uri: own } };
    return messenger.ask(executorQueries.complete, { tenant: by.tenant, by, server, params });
  }

  async #callFor(
    by: Principal,
    request: ContentReadRequest,
  ): Promise<{ server: string; tool: string; input: JsonObject }> {
    if ("uri" in request) {
      const { server, own } = await this.deps.lists.locate(by, "resources", request.uri);
      return { server, tool: "read_resource", input: { uri: qualifyUri(server, own) } };
    }
    const { server, own } = await this.deps.lists.locate(by, "prompts", request.prompt);
    return { server, tool: "get_prompt", input: { name: own, arguments: request.arguments ?? {} } };
  }

  async #uncollected(by: Principal, run: string, wait: Wait): Promise<RunView | undefined> {
    try {
      const view = await this.deps.runs.view(by, run, wait);
      return Date.now() - (view.endedAt ?? Infinity) > UNCOLLECTED_MS ? undefined : view;
    } catch (error) {
      if (error instanceof RefusedError && error.code === "not_found") return undefined;
      throw error;
    }
  }
}
