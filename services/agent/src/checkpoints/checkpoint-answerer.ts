import { type Bus, type Messenger, NoReplyError } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  type Decision,
  gatewayQueries,
  handOffs,
  type MessageOf,
  type ModelOutcome,
  RefusedError,
} from "@reprise/contracts";
import { Journals, unlessErased } from "@reprise/journal";
import { referredCheckpoint, type RunState } from "@reprise/run";
import { ModelNode, NodeError } from "../model/model-node.ts";
import { checkpointPrompt, readAnswer } from "./checkpoint-prompt.ts";

const WHILE_RESTARTING = { retryForMs: 5000 };

interface Dependencies extends Pick<Config, "models"> {
  readonly bus: Bus;
  readonly messenger: Messenger;
}

/** Puts a run's checkpoint to its model, and tells the executor what came of it. It keeps nothing between hand-offs. */
export class CheckpointAnswerer {
  readonly #journals: Journals;
  readonly #nodes: ReadonlyMap<string, ModelNode>;

  constructor(private readonly deps: Dependencies) {
    this.#journals = new Journals(deps.bus);
    this.#nodes = new Map(Object.entries(deps.models).map(([name, entry]) => [name, new ModelNode(entry)]));
  }

  async answer(
    { decision, ...ref }: MessageOf<typeof handOffs.checkpointReferred>,
    stopping: AbortSignal,
  ): Promise<void> {
    const journal = await this.#journals.load(ref).catch(unlessErased);
    const checkpoint = journal && referredCheckpoint(journal.state);
    if (!journal || checkpoint?.id !== decision) return;
    const outcome = await this.#ask(journal.state, checkpoint, stopping).catch((error: unknown) => {
      if (error instanceof NodeError || error instanceof RefusedError || error instanceof NoReplyError)
        return { kind: "failed", reason: error.message } as const;
      throw error;
    });
    await this.deps.messenger.handOff(handOffs.checkpointAnswered, { ...ref, decision, outcome });
  }

  async #ask(state: RunState, checkpoint: Decision, signal: AbortSignal): Promise<ModelOutcome> {
    const node = this.#nodes.get(checkpoint.model?.name ?? "");
    if (!node) throw new NodeError("It is no longer configured.");
    const prompt = checkpointPrompt(state, checkpoint, node.entry);
    const { tenant } = state.submission;
    await this.deps.messenger.ask(gatewayQueries.admit, { tenant }, WHILE_RESTARTING);
    const answer = readAnswer(await node.complete(prompt, signal));
    return { kind: "answered", answer, commands: state.commands.size };
  }
}
