import type { Capability, Suggestion, Workflow } from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";
import type { CallRule } from "../prediction/derivation.ts";
import { fillArguments, type ArgumentValue, type Step } from "./arguments.ts";
import {
  bestSelection,
  type Candidate,
  expectedAgreement,
  scorePointwise,
  scoreListwise,
} from "./choose-tools.ts";
import type { Classifiers } from "./classifiers.ts";
import { claimId, type DraftTask, renderWorkflow } from "./draft.ts";
import { connect, pairsOf } from "./link-tools.ts";
import {
  clauseOf,
  type Corpus,
  analyzeQuery,
  type QueryAnalysis,
  type SuggestionQuery,
} from "./query-analysis.ts";
import { rationaleOf } from "./rationale.ts";

type MatchedCapability = Pick<Capability, "name" | "intent" | "tools" | "parameters"> & {
  readonly score: number;
  /** The arguments that the intent leaves no doubt about. */
  readonly settled?: JsonObject;
};

interface SuggestionContext {
  readonly corpus: Corpus;
  readonly classifiers: Classifiers;
  /** Whether the tool has anything to do with the intent. Some tool always ranks first, even if none has. */
  isRelevant(tool: string): boolean;
  rulesFor(tool: string): readonly CallRule[];
}

interface SuggestionRequest extends SuggestionQuery {
  readonly takenIds?: readonly string[] | undefined;
  /** The stored capabilities that match the intent, best first. */
  readonly capabilities?: readonly MatchedCapability[];
}

const ALTERNATIVES_MAX = 3;
const FINISHED_TOOLS_MAX = 10;
/** Past work that is this similar asked for the same thing. */
const SAME_WORK_SIMILARITY = 0.7;
const NOTHING: Workflow = {
  ...renderWorkflow([]),
  confidence: 0,
  rationale: "No tool or capability is close to this intent.",
};

function takenBy({ takenIds = [], finished = [] }: SuggestionRequest): Set<string> {
  return new Set([...takenIds, ...finished.flatMap(({ task }) => task ?? [])]);
}

/** A default is some earlier run's value, so it is shown and not filled in. */
function callingCapability(
  { name, intent, parameters, score, settled = {} }: MatchedCapability,
  request: SuggestionRequest,
): Workflow {
  const tool = `cap:${name}`;
  const args = parameters
    .filter(({ name: parameter, optional }) => !optional || Object.hasOwn(settled, parameter))
    .map(({ name: parameter, type, default: usual }): [string, ArgumentValue] => {
      if (Object.hasOwn(settled, parameter))
        return [parameter, { kind: "value", value: settled[parameter] ?? null }];
      if (usual === undefined) return [parameter, { kind: "missing", type }];
      const description = `Defaults to ${JSON.stringify(usual)}.`;
      return [parameter, { kind: "missing", type, description, hasDefault: true }];
    });
  return {
    ...renderWorkflow([{ id: claimId(tool, takenBy(request)), tool, dependsOn: [], args: new Map(args) }]),
    confidence: Math.min(1, Math.max(0, score)),
    rationale: `The capability ${name} was learned for ${JSON.stringify(intent)}.`,
    capability: name,
  };
}

/** The latest finished task of each tool: what new tasks can depend on. */
function finishedSteps({ finished = [] }: SuggestionRequest, { tools }: Corpus): Map<string, Step> {
  const steps = finished.flatMap(({ task, tool: id }): [string, Step][] => {
    const tool = tools.get(id);
    return task !== undefined && tool ? [[id, { id: task, tool }]] : [];
  });
  return new Map([...new Map(steps)].slice(-FINISHED_TOOLS_MAX));
}

function compose(
  chosen: readonly Candidate[],
  request: SuggestionRequest,
  analysis: QueryAnalysis,
  context: SuggestionContext,
) {
  const { corpus, classifiers } = context;
  const taken = takenBy(request);
  const steps = finishedSteps(request, corpus);
  const inSpokenOrder = chosen.toSorted(
    (a, b) => clauseOf(a.tool.id, analysis) - clauseOf(b.tool.id, analysis),
  );
  for (const { tool } of inSpokenOrder) steps.set(tool.id, { id: claimId(tool.id, taken), tool });
  const isNew = (id: string): boolean => chosen.some(({ tool }) => tool.id === id);

  const tools = [...steps.values()].map(({ tool }) => tool);
  const pairs = pairsOf(tools, analysis, corpus).filter(({ link }) => isNew(link[1]));
  const { order, links } = connect([...steps.keys()], pairs, classifiers.links);
  const tasks = order.filter(isNew).map((tool): DraftTask => {
    const step = steps.get(tool)!;
    const dependencies = links.filter(({ link }) => link[1] === tool).map(({ link }) => steps.get(link[0])!);
    const from = { intent: request.intent, dependencies, rules: context.rulesFor(tool) };
    return {
      id: step.id,
      tool,
      dependsOn: dependencies.map(({ id }) => id),
      args: fillArguments(step.tool, from),
    };
  });
  return { ...renderWorkflow(tasks), rationale: rationaleOf(inSpokenOrder, links, analysis) };
}

/** The best selection, then its neighbors: the least sure tool swapped or dropped, and what similar work used. */
function selections(candidates: readonly Candidate[], { neighbors }: QueryAnalysis): Candidate[][] {
  const best = bestSelection(candidates);
  const surer = best.slice(0, -1);
  const others = [
    ...candidates.slice(best.length, best.length + 2).map((runnerUp) => [...surer, runnerUp]),
    surer,
    ...neighbors.slice(0, 1).map(({ run }) => candidates.filter(({ tool }) => run.tools.includes(tool.id))),
  ].sort((a, b) => expectedAgreement(b, candidates) - expectedAgreement(a, candidates));
  const distinct = new Map(
    [best, ...others].map((each) => [each.map(({ tool }) => tool.id).join("\n"), each]),
  );
  return [...distinct.values()].filter((each) => each.length > 0);
}

function composed(
  request: SuggestionRequest,
  analysis: QueryAnalysis,
  context: SuggestionContext,
): Workflow[] {
  const { corpus, classifiers } = context;
  const alone = scorePointwise(analysis, corpus, classifiers.alone);
  if (!alone.some(({ tool, features }) => features.found > 0 || context.isRelevant(tool.id))) return [];
  const candidates = scoreListwise(alone, analysis, corpus, classifiers.inCompany);
  return selections(candidates, analysis).map((chosen) => ({
    ...compose(chosen, request, analysis, context),
    confidence: expectedAgreement(chosen, candidates),
  }));
}

/** Lately the same work has mostly needed all of the capability's tools, and more. */
function isOutgrown({ tools }: MatchedCapability, { neighbors }: QueryAnalysis): boolean {
  const larger = neighbors.filter(
    ({ run, similarity }) =>
      similarity >= SAME_WORK_SIMILARITY &&
      run.tools.length > tools.length &&
      tools.every((tool) => run.tools.includes(tool)),
  );
  return larger.reduce((sum, { share }) => sum + share, 0) > 0.5;
}

/** A matching capability comes first, since it is known to work. */
export function suggest(request: SuggestionRequest, context: SuggestionContext): Suggestion {
  const { capabilities = [], finished = [] } = request;
  const analysis = analyzeQuery(request, context.corpus);
  // In a re-plan, one that would only do again what is finished is no answer.
  const useful = capabilities.filter(
    ({ tools }) => finished.length === 0 || tools.some((tool) => !analysis.finished.has(tool)),
  );
  const first = useful.find((capability) => !isOutgrown(capability, analysis));
  const [lead, ...variants] = composed(request, analysis, context);
  const [best = NOTHING, ...others] = [
    ...(first ? [callingCapability(first, request)] : []),
    ...(lead ? [lead] : []),
    ...useful.filter((each) => each !== first).map((each) => callingCapability(each, request)),
    ...variants,
  ];
  return { ...best, alternatives: others.slice(0, ALTERNATIVES_MAX) };
}
