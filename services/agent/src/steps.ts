import type { ConversationRef } from "@reprise/contracts";
import type { Conversation, MessageState } from "@reprise/conversations";
import type { ServiceContext } from "@reprise/platform/context";
import type { Draft, Step } from "./loop/decide.ts";
import { ModelNode, NodeError } from "./model/model-node.ts";
import { readReply } from "./model/read-reply.ts";
import { promptFor } from "./prompt/prompt.ts";
import { tooLongFor } from "./prompt/tokens.ts";
import { ToolNames } from "./tools/names.ts";
import { toolsToOffer } from "./tools/offer.ts";
import { Toolbox } from "./tools/toolbox.ts";

const CALL_CUT = "It reached its limit of tokens in the middle of a call.";

/** Takes the steps that `decide` chooses, and says what came of each. */
export class Steps {
  readonly #context: ServiceContext;
  readonly #toolbox: Toolbox;
  readonly #nodes: ReadonlyMap<string, ModelNode>;

  constructor(context: ServiceContext) {
    this.#context = context;
    this.#toolbox = new Toolbox(context);
    this.#nodes = new Map(
      Object.entries(context.config.models).map(([name, entry]) => [name, new ModelNode(entry)]),
    );
  }

  /** Nothing if the step is to wait for a run that has not ended. */
  async take(
    step: Step,
    conversation: Conversation,
    message: MessageState,
    signal: AbortSignal,
  ): Promise<Draft | undefined> {
    const { ref } = conversation;
    switch (step.kind) {
      case "record":
        return step.event;
      case "find_tools":
        return { type: "tools.found", tools: await this.#toolbox.find(ref.tenant, message.received.text) };
      case "ask":
        return this.#ask(step, conversation, message, signal);
      case "call":
        return this.#toolbox.start(ref, message, step.call, step.position);
      case "await": {
        const result = await this.#toolbox.resultOf({ tenant: ref.tenant, run: step.run });
        return result && { type: "call.ended", tool: step.tool, result };
      }
    }
  }

  async #ask(
    { node: name, isLast }: Extract<Step, { kind: "ask" }>,
    { ref, state }: Conversation,
    message: MessageState,
    signal: AbortSignal,
  ): Promise<Draft> {
    const node = this.#nodes.get(name);
    const stage = message.stages.at(-1);
    if (!node || !stage) throw new Error(`There is no node ${name}, or no stage to ask it for.`);
    const catalogue = await this.#toolbox.catalogue(ref.tenant);
    const prompt = promptFor(
      { state, message, stage, node: name, tools: toolsToOffer(state, message, catalogue) },
      node.entry,
    );
    if (!prompt) return this.#failed(ref, name, tooLongFor(node.entry));
    try {
      const names = new ToolNames(catalogue.map(({ id }) => id));
      const reading = readReply(await node.complete(prompt, signal), names, !stage.stopped);
      if (reading.kind === "nonsense") return this.#failed(ref, name, reading.reason);
      // The last node is told instead, since it may yet write a shorter call.
      if (reading.isCut && reading.calls.length > 0 && !isLast) return this.#failed(ref, name, CALL_CUT);
      return {
        type: "model.replied",
        node: name,
        model: node.entry.model,
        text: reading.text,
        calls: reading.calls,
        isCut: reading.isCut,
        providerFields: reading.providerFields,
      };
    } catch (error) {
      if (error instanceof NodeError) return this.#failed(ref, name, error.message);
      throw error;
    }
  }

  #failed(ref: ConversationRef, node: string, reason: string): Draft {
    // The reason can quote the prompt, which belongs in the conversation and not in the log.
    this.#context.logger.warn({ ...ref, node }, "A model gave no usable reply.");
    return { type: "node.failed", node, reason };
  }
}
