import type { Config } from "@reprise/config";
import type { ConversationRef } from "@reprise/contracts";
import type { Conversation, EventDraft, MessageState } from "@reprise/conversations";
import type { Logger } from "@reprise/platform/logging";
import { ModelNode, NodeError } from "../model/model-node.ts";
import { readReply } from "../model/read-reply.ts";
import { promptFor } from "../prompt/prompt.ts";
import { tooLongFor } from "../prompt/tokens.ts";
import { ToolNames } from "../tools/names.ts";
import { toolsToOffer } from "../tools/offer.ts";
import type { ToolCaller } from "../tools/tool-caller.ts";
import type { Step } from "./decide.ts";

const CALL_CUT = "It reached its limit of tokens in the middle of a call.";

interface Dependencies extends Pick<Config, "models"> {
  readonly logger: Logger;
  readonly tools: ToolCaller;
}

/** Takes the steps that `decide` chooses, and says what came of each. */
export class StepRunner {
  readonly #nodes: ReadonlyMap<string, ModelNode>;

  constructor(private readonly deps: Dependencies) {
    this.#nodes = new Map(Object.entries(deps.models).map(([name, entry]) => [name, new ModelNode(entry)]));
  }

  /** Nothing if the step is to wait for a run that has not ended. */
  async take(
    step: Step,
    conversation: Conversation,
    message: MessageState,
    signal: AbortSignal,
  ): Promise<EventDraft | undefined> {
    const { ref } = conversation;
    switch (step.kind) {
      case "record":
        return step.event;
      case "find_tools":
        return { type: "tools.found", tools: await this.deps.tools.find(ref.tenant, message.received.text) };
      case "ask":
        return this.#ask(step, conversation, message, signal);
      case "call":
        return this.deps.tools.start(ref, message, step.call, step.position);
      case "await": {
        const run = { tenant: ref.tenant, run: step.run };
        if (message.stoppedBy) await this.deps.tools.abort(run, message.stoppedBy);
        const result = await this.deps.tools.resultOf(run, message.received.by);
        return result && { type: "call.ended", tool: step.tool, result };
      }
    }
  }

  async #ask(
    { node: name, isLast }: Extract<Step, { kind: "ask" }>,
    { ref, state }: Conversation,
    message: MessageState,
    signal: AbortSignal,
  ): Promise<EventDraft> {
    const node = this.#nodes.get(name);
    const stage = message.stages.at(-1);
    if (!node || !stage) throw new Error(`There is no node ${name}, or no stage to ask it for.`);
    const catalogue = await this.deps.tools.catalogue(ref.tenant);
    const prompt = promptFor(
      { state, message, stage, node: name, tools: toolsToOffer(state, message, catalogue) },
      node.entry,
    );
    if (!prompt) return this.#failed(ref, name, tooLongFor(node.entry));
    try {
      const names = new ToolNames(catalogue.map(({ id }) => id));
      const reply = readReply(await node.complete(prompt, signal), names, !stage.stopped);
      if (reply.kind === "unusable") return this.#failed(ref, name, reply.reason);
      // The last node is told instead, since it may yet write a shorter call.
      if (reply.isCut && reply.calls.length > 0 && !isLast) return this.#failed(ref, name, CALL_CUT);
      const { text, calls, isCut, providerFields } = reply;
      const { model } = node.entry;
      return { type: "model.replied", node: name, model, text, calls, isCut, providerFields };
    } catch (error) {
      if (error instanceof NodeError) return this.#failed(ref, name, error.message);
      throw error;
    }
  }

  #failed(ref: ConversationRef, node: string, reason: string): EventDraft {
    // The reason can quote the prompt, which belongs in the conversation and not in the log.
    this.deps.logger.warn({ ...ref, node }, "A model gave no usable reply.");
    return { type: "node.failed", node, reason };
  }
}
