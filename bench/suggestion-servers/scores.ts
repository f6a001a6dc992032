import type { Workflow } from "@reprise/contracts";
import { mean, rounded } from "../support/task-set.ts";
import type { Labelled } from "./intents.ts";

export interface Outcome {
  readonly confidence: number;
  readonly f1: number;
  /** It has no tool for a change that is needed. */
  readonly lacksChange: boolean;
  /** It makes a change that is not needed. */
  readonly addsChange: boolean;
  readonly isMisordered: boolean;
}

const CHANGE =
  /^(none|(write|edit|move|create|delete|add|append)_|git_(add|commit|reset|checkout|create_branch))/;

/** A draft's tasks are in the order in which they run. Where nothing is offered there is no outcome. */
export function outcomeOf([, tools]: Labelled, { tasks, confidence }: Workflow): Outcome | undefined {
  if (tasks.length === 0) return undefined;
  const drafted = tasks.map(({ tool = "" }) => tool.split(":")[1]!);
  const needed = tools.split(" ");
  const placeOf = (need: string): number => drafted.findIndex((name) => need.split("|").includes(name));
  const places = needed.filter((need) => CHANGE.test(need)).map(placeOf);
  const found = places.filter((at) => at >= 0);
  return {
    confidence,
    f1: (2 * needed.filter((need) => placeOf(need) >= 0).length) / (needed.length + drafted.length),
    lacksChange: found.length < places.length,
    addsChange: drafted.some((name, at) => CHANGE.test(name) && !found.includes(at)),
    isMisordered: found.some((at, index) => at < (found[index - 1] ?? 0)),
  };
}

export function summaryOf(outcomes: readonly (Outcome | undefined)[]): Record<string, number> {
  const offered = outcomes.filter((outcome) => outcome !== undefined);
  const count = (test: (outcome: Outcome) => boolean): number => offered.filter(test).length;
  return {
    offered: offered.length,
    confidence: rounded(mean(offered.map(({ confidence }) => confidence))),
    "node-F1": rounded(mean(offered.map(({ f1 }) => f1))),
    right: count(({ f1, isMisordered }) => f1 === 1 && !isMisordered),
    "lack a change": count(({ lacksChange }) => lacksChange),
    "add one": count(({ addsChange }) => addsChange),
    misordered: count(({ isMisordered }) => isMisordered),
  };
}
