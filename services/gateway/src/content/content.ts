import type { Messenger } from "@reprise/bus";
import {
  type Completion,
  type CompletionRequest,
  type ContentRead,
  type ContentReadRequest,
  executorQueries,
  type Principal,
  type RunView,
} from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { qualifyUri } from "@reprise/util/content-names";
import type { JsonObject } from "@reprise/util/json";
import type { Runs } from "../runs/runs.ts";
import { DEFAULT_OPTIONS } from "../runs/submission.ts";
import type { ContentLists } from "./content-lists.ts";
import type { UnansweredRequests, Wait } from "./unanswered-requests.ts";

interface ContentCall {
  readonly server: string;
  readonly tool: "read_resource" | "get_prompt";
  readonly input: JsonObject;
}

interface Dependencies {
  readonly control: Control;
  readonly unanswered: UnansweredRequests;
  readonly messenger: Messenger;
  readonly runs: Runs;
  readonly lists: ContentLists;
}

/** Reads and completes resources and prompts for a caller. */
export class Content {
  constructor(private readonly deps: Dependencies) {}

  /** A read is a run, so policy, approvals and the journal apply. */
  async read(by: Principal, request: ContentReadRequest, wait: Wait): Promise<ContentRead> {
    const { unanswered } = this.deps;
    const call = await this.#callFor(by, request);
    const earlier = await unanswered.runOf(by, call, wait);
    const run = earlier ?? (await this.#start(by, call, wait));
    if (run.endedAt === undefined) await unanswered.keep(by, call, run.id);
    else if (earlier) await unanswered.forget(by, call, run.id);
    return { server: call.server, run };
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

  async #callFor(by: Principal, request: ContentReadRequest): Promise<ContentCall> {
    if ("uri" in request) {
      const { server, own } = await this.deps.lists.locate(by, "resources", request.uri);
      return { server, tool: "read_resource", input: { uri: qualifyUri(server, own) } };
    }
    const { server, own } = await this.deps.lists.locate(by, "prompts", request.prompt);
    return { server, tool: "get_prompt", input: { name: own, arguments: request.arguments ?? {} } };
  }

  async #start(by: Principal, { server, tool, input }: ContentCall, wait: Wait): Promise<RunView> {
    const defaults = await this.deps.control.defaults.current(by.tenant);
    // A read has no intent to discover tools by, and it names the one that it needs.
    const options = defaults.tools === "discovered" ? { ...DEFAULT_OPTIONS, tools: [server] } : undefined;
    const code = `return await mcp.std.${tool}(args);`;
    return this.deps.runs.submit(by, { code, args: { server, ...input }, options }, wait);
  }
}
