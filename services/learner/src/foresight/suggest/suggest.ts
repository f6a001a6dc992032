import type { Capability, Suggestion, Workflow } from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";
import type { Recipe } from "../predict/derivation.ts";
import { fillArguments, type Filling, type Step } from "./arguments.ts";
import {
  bestSelection,
  type Candidate,
  expectedAgreement,
  judgeAlone,
  judgeInCompany,
} from "./choose-tools.ts";
import { claimId, type DraftTask, writeOut } from "./draft.ts";
import type { Judgement } from "./judgement.ts";
import { connect, pairsOf } from "./link-tools.ts";
import { rationaleOf } from "./rationale.ts";
import { clauseOf, type Knowledge, read, type Reading, type Request } from "./reading.ts";

export type MatchedCapability = Pick<Capability, "name" | "intent" | "tools" | "parameters"> & {
  readonly score: number;
  /** The arguments that the intent leaves no doubt about. */
  readonly settled?: JsonObject;
};

export interface Advisor {
  readonly knowledge: Knowledge;
  readonly judgement: Judgement;
  /** Whether the tool has anything to do with the intent. Some tool always ranks first, even if none has. */
  isRelevant(tool: string): boolean;
  recipesFor(tool: string): readonly Recipe[];
}

export interface Question extends Request {
  readonly takenIds?: readonly string[] | undefined;
  /** The stored capabilities that match the intent, best first. */
  readonly capabilities?: readonly MatchedCapability[];
}

const ALTERNATIVES_MAX = 3;
const FINISHED_TOOLS_MAX = 10;
/** Past work that is this similar asked for the same thing. */
const SAME_WORK_SIMILARITY = 0.7;
const NOTHING: Workflow = {
  ...writeOut([]),
  confidence: 0,
  rationale: "No tool or capability is close to this intent.",
};

function takenBy({ takenIds = [], finished = [] }: Question): Set<string> {
  return new Set([...takenIds, ...finished.flatMap(({ task }) => task ?? [])]);
}

/** A default is some earlier run's value, so it is shown and not filled in. */
function callingCapability(
  { name, intent, parameters, score, settled = {} }: MatchedCapability,
  question: Question,
): Workflow {
  const tool = `cap:${name}`;
  const args = parameters
    .filter(({ name: parameter, optional }) => !optional || Object.hasOwn(settled, parameter))
    .map(({ name: parameter, type, default: usual }): [string, Filling] => {
      if (Object.hasOwn(settled, parameter))
        return [parameter, { kind: "value", value: settled[parameter] ?? null }];
      if (usual === undefined) return [parameter, { kind: "missing", type }];
      const description = `Defaults to ${JSON.stringify(usual)}.`;
      return [parameter, { kind: "missing", type, description, hasDefault: true }];
    });
  return {
    ...writeOut([{ id: claimId(tool, takenBy(question)), tool, dependsOn: [], args: new Map(args) }]),
    confidence: Math.min(1, Math.max(0, score)),
    rationale: `The capability ${name} was learned for ${JSON.stringify(intent)}.`,
    capability: name,
  };
}

/** The latest finished task of each tool: what new tasks can depend on. */
function finishedSteps({ finished = [] }: Question, { tools }: Knowledge): Map<string, Step> {
  const steps = finished.flatMap(({ task, tool: id }): [string, Step][] => {
    const tool = tools.get(id);
    return task !== undefined && tool ? [[id, { id: task, tool }]] : [];
  });
  return new Map([...new Map(steps)].slice(-FINISHED_TOOLS_MAX));
}

function compose(chosen: readonly Candidate[], question: Question, reading: Reading, advisor: Advisor) {
  const { knowledge, judgement } = advisor;
  const taken = takenBy(question);
  const steps = finishedSteps(question, knowledge);
  const inSpokenOrder = chosen.toSorted(
    (a, b) => clauseOf(a.tool.id, reading) - clauseOf(b.tool.id, reading),
  );
  for (const { tool } of inSpokenOrder) steps.set(tool.id, { id: claimId(tool.id, taken), tool });
  const isNew = (id: string): boolean => chosen.some(({ tool }) => tool.id === id);

  const tools = [...steps.values()].map(({ tool }) => tool);
  const pairs = pairsOf(tools, reading, knowledge).filter(({ link }) => isNew(link[1]));
  const { order, links } = connect([...steps.keys()], pairs, judgement.links);
  const tasks = order.filter(isNew).map((tool): DraftTask => {
    const step = steps.get(tool)!;
    const dependencies = links.filter(({ link }) => link[1] === tool).map(({ link }) => steps.get(link[0])!);
    const clues = { intent: question.intent, dependencies, recipes: advisor.recipesFor(tool) };
    return {
      id: step.id,
      tool,
      dependsOn: dependencies.map(({ id }) => id),
      args: fillArguments(step.tool, clues),
    };
  });
  return { ...writeOut(tasks), rationale: rationaleOf(inSpokenOrder, links, reading) };
}

/** The best selection, then its neighbours: the least sure tool swapped or dropped, and what similar work used. */
function selections(candidates: readonly Candidate[], { neighbours }: Reading): Candidate[][] {
  const best = bestSelection(candidates);
  const surer = best.slice(0, -1);
  const others = [
    ...candidates.slice(best.length, best.length + 2).map((runnerUp) => [...surer, runnerUp]),
    surer,
    ...neighbours
      .slice(0, 1)
      .map(({ precedent }) => candidates.filter(({ tool }) => precedent.tools.includes(tool.id))),
  ].sort((a, b) => expectedAgreement(b, candidates) - expectedAgreement(a, candidates));
  const distinct = new Map(
    [best, ...others].map((each) => [each.map(({ tool }) => tool.id).join("\n"), each]),
  );
  return [...distinct.values()].filter((each) => each.length > 0);
}

function composed(question: Question, reading: Reading, advisor: Advisor): Workflow[] {
  const { knowledge, judgement } = advisor;
  const alone = judgeAlone(reading, knowledge, judgement.alone);
  if (!alone.some(({ tool, features }) => features.found > 0 || advisor.isRelevant(tool.id))) return [];
  const candidates = judgeInCompany(alone, reading, knowledge, judgement.inCompany);
  return selections(candidates, reading).map((chosen) => ({
    ...compose(chosen, question, reading, advisor),
    confidence: expectedAgreement(chosen, candidates),
  }));
}

/** Lately the same work has mostly needed all of the capability's tools, and more. */
function isOutgrown({ tools }: MatchedCapability, { neighbours }: Reading): boolean {
  const larger = neighbours.filter(
    ({ precedent, similarity }) =>
      similarity >= SAME_WORK_SIMILARITY &&
      precedent.tools.length > tools.length &&
      tools.every((tool) => precedent.tools.includes(tool)),
  );
  return larger.reduce((sum, { share }) => sum + share, 0) > 0.5;
}

/** A matching capability comes first, since it is known to work. */
export function suggest(question: Question, advisor: Advisor): Suggestion {
  const { capabilities = [], finished = [] } = question;
  const reading = read(question, advisor.knowledge);
  // In a re-plan, one that would only do again what is finished is no answer.
  const useful = capabilities.filter(
    ({ tools }) => finished.length === 0 || tools.some((tool) => !reading.finished.has(tool)),
  );
  const first = useful.find((capability) => !isOutgrown(capability, reading));
  const [lead, ...variants] = composed(question, reading, advisor);
  const [best = NOTHING, ...others] = [
    ...(first ? [callingCapability(first, question)] : []),
    ...(lead ? [lead] : []),
    ...useful.filter((each) => each !== first).map((each) => callingCapability(each, question)),
    ...variants,
  ];
  return { ...best, alternatives: others.slice(0, ALTERNATIVES_MAX) };
}
