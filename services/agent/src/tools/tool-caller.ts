import type { Bus, Messenger } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  type CallResult,
  type CatalogueTool,
  type ConversationRef,
  discoverRequest,
  type Discovery,
  executorQueries,
  gatewayQueries,
  handOffs,
  type ModelCall,
  parseRequest,
  type Principal,
  RefusedError,
  runOptions,
  type RunRef,
  runRequest,
} from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { callsOf, type EventDraft, type MessageState } from "@reprise/conversations";
import { Journals, unlessErased } from "@reprise/journal";
import type { Logger } from "@reprise/platform/logging";
import { pathOfTool } from "@reprise/util/tool-names";
import { z } from "zod";
import { cut } from "../text/fit.ts";
import { DISCOVER, EXECUTE } from "./names.ts";
import { discoveryResult, failure, runResult, usableTools } from "./results.ts";

const INTENT_CHARS_MAX = 2000;
/** A gateway may itself be waiting for a learner that is starting. */
const GATEWAY_TIMEOUT_MS = 90_000;
const EXECUTOR_WAIT_MS = 5000;

// Whatever else a model adds is dropped: it chooses no options, and above all no scope.
const executeArguments = z.object({
  code: z.string().min(1),
  args: runRequest.shape.args,
  // Some models fill in every parameter.
  continues: z.preprocess((run) => run || undefined, runRequest.shape.continues),
});

function programOf({ tool, args }: ModelCall): z.infer<typeof executeArguments> {
  if (tool === EXECUTE) return parseRequest(executeArguments, args, "arguments");
  const path = pathOfTool(tool).map((name) =>
    /^[a-z_]\w*$/i.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`,
  );
  return { code: `return await mcp${path.join("")}(args);`, args };
}

interface Dependencies extends Pick<Config, "chat" | "catalogue"> {
  readonly bus: Bus;
  readonly messenger: Messenger;
  readonly control: Control;
  readonly logger: Logger;
}

/** Makes a model's calls, by way of the gateway. */
export class ToolCaller {
  readonly #journals: Journals;
  #firstLoad: Promise<void> | undefined;

  constructor(private readonly deps: Dependencies) {
    this.#journals = new Journals(deps.bus);
  }

  async catalogue(tenant: string): Promise<CatalogueTool[]> {
    return (await this.deps.control.catalogue.current(tenant)).flatMap(({ tools }) => tools);
  }

  async find(tenant: string, question: string): Promise<string[]> {
    await (this.#firstLoad ??= this.#awaitFirstLoad(tenant));
    const found = await this.#discover(tenant, cut(question.trim(), INTENT_CHARS_MAX));
    return usableTools(found).map(({ id }) => id);
  }

  /** Gives `call.started` for a call that is now a run, and `call.ended` for any other. */
  async start(
    ref: ConversationRef,
    message: MessageState,
    call: ModelCall,
    position: number,
  ): Promise<EventDraft> {
    const { tool } = call;
    try {
      if (tool !== DISCOVER)
        return { type: "call.started", tool, run: await this.#submit(ref, message, call, position) };
      const { intent } = parseRequest(discoverRequest.strip().pick({ intent: true }), call.args, "arguments");
      const result = discoveryResult(await this.#discover(ref.tenant, intent), this.deps.chat.resultChars);
      return { type: "call.ended", tool, result };
    } catch (error) {
      if (!(error instanceof RefusedError) || error.code === "unavailable") throw error;
      return { type: "call.ended", tool, result: failure(error.message) };
    }
  }

  /** It can be repeated. */
  async abort(ref: RunRef, by: Principal): Promise<void> {
    const command = { type: "abort", reason: "The chat's reply was stopped." } as const;
    await this.deps.messenger.handOff(handOffs.runCommand, { ...ref, id: "chat-stop", command, by });
  }

  /** Nothing while the run goes on. */
  async resultOf(ref: RunRef, by: Principal): Promise<CallResult | undefined> {
    const journal = await this.#journals.load(ref).catch(unlessErased);
    if (!journal)
      return {
        ...failure("The run has been erased, so its outcome is not known."),
        writes: "sent",
        isInDoubt: true,
      };
    if (journal.state.endedAt === undefined) return undefined;
    const { messenger, chat } = this.deps;
    const hints =
      journal.state.outcome?.status === "failed"
        ? await messenger.ask(gatewayQueries.failureHints, { ...ref, by }, { timeoutMs: GATEWAY_TIMEOUT_MS })
        : {};
    return runResult(journal.state, chat.resultChars, hints);
  }

  /** A message that comes while the servers are starting would be answered as if there were no tools. */
  async #awaitFirstLoad(tenant: string): Promise<void> {
    const { messenger, catalogue, logger } = this.deps;
    const options = { timeoutMs: catalogue.waitMs + EXECUTOR_WAIT_MS, retryForMs: EXECUTOR_WAIT_MS };
    await messenger
      .ask(executorQueries.ready, { tenant }, options)
      .catch((err: unknown) => logger.warn({ err }, "Chat goes on without waiting for an executor."));
  }

  #discover(tenant: string, intent: string): Promise<Discovery> {
    const { messenger, chat } = this.deps;
    const request = { intent, limit: chat.tools };
    return messenger.ask(gatewayQueries.discover, { tenant, request }, { timeoutMs: GATEWAY_TIMEOUT_MS });
  }

  async #submit(
    ref: ConversationRef,
    message: MessageState,
    call: ModelCall,
    position: number,
  ): Promise<string> {
    const { text, by, at } = message.received;
    // The time tells a message from one that had its id in a conversation since deleted.
    const idempotencyKey = ["chat", ref.conversation, message.id, at, position].join(":");
    // A model is a retry loop that can reword its call, and a write in doubt is never sent again unasked.
    const isInDoubt = message.stages.flatMap(callsOf).some(({ result }) => result?.isInDoubt);
    const request = {
      ...programOf(call),
      intent: cut(text.trim(), INTENT_CHARS_MAX),
      ...(isInDoubt && { options: runOptions.parse({ permissionSet: "readonly" }) }),
    };
    const { run } = await this.deps.messenger.ask(
      gatewayQueries.submit,
      { ...ref, by, idempotencyKey, request },
      { timeoutMs: GATEWAY_TIMEOUT_MS },
    );
    return run;
  }
}
