import type { ModelSettings } from "@reprise/config";
import type { MessageState, StageState } from "@reprise/conversations";

/** The names of a category's nodes, in order. */
export function nodesFor({ models, chat }: ModelSettings, category = "default"): readonly string[] {
  const listOf = (wanted: string): string[] | undefined =>
    Object.entries(chat.routing).find(([name]) => name.toLowerCase() === wanted.toLowerCase())?.[1];
  return listOf(category) ?? listOf("default") ?? Object.keys(models);
}

/**
 * The nodes that have not failed at a stage's next turn, in the order to ask them. A stage keeps its node. A new
 * stage prefers one that has not been heard, and one that has failed during this message comes last.
 */
export function nodesLeft(nodes: readonly string[], message: MessageState, stage: StageState): string[] {
  const tried = stage.failures.filter(({ turn }) => turn === stage.turns.length).map(({ node }) => node);
  const costOf = (name: string): number => {
    if (name === stage.turns.at(-1)?.node) return -1;
    const hasFailed = message.stages.some(({ failures }) => failures.some(({ node }) => node === name));
    const heardIn = message.stages.filter(({ turns }) => turns.some(({ node }) => node === name)).length;
    return heardIn + (hasFailed ? message.stages.length : 0);
  };
  return nodes.filter((name) => !tried.includes(name)).sort((a, b) => costOf(a) - costOf(b));
}
