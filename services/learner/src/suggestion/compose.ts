// From chosen tools to tasks with dependencies and arguments.
import type { Workflow } from "@reprise/contracts";
import { certainArguments, likelyArguments, type Step } from "./arguments.ts";
import type { Candidate } from "./choose-tools.ts";
import { claimId, type DraftTask, renderWorkflow } from "./draft.ts";
import { likelyLinks, type LinkFeatures, pairsOf } from "./link-tools.ts";
import { arrange } from "./order.ts";
import type { Precedent } from "./precedents.ts";
import type { Corpus, QueryAnalysis, SuggestionQuery } from "./query-analysis.ts";
import { rationaleOf } from "./rationale.ts";

export interface DraftRequest extends SuggestionQuery {
  readonly takenIds?: readonly string[] | undefined;
}

interface Knowledge {
  readonly analysis: QueryAnalysis;
  readonly corpus: Corpus;
  readonly linkWeights: LinkFeatures;
  readonly precedents: readonly Precedent[];
}

const FINISHED_TOOLS_MAX = 10;

export function takenBy({ takenIds = [], finished = [] }: DraftRequest): Set<string> {
  return new Set([...takenIds, ...finished.flatMap(({ task }) => task ?? [])]);
}

/** The latest finished task of each tool: what new tasks can depend on. */
function finishedSteps({ finished = [] }: DraftRequest, { tools }: Corpus): Map<string, Step> {
  const steps = finished.flatMap(({ task, tool: id }): [string, Step][] => {
    const tool = tools.get(id);
    return task !== undefined && tool ? [[id, { id: task, tool }]] : [];
  });
  return new Map([...new Map(steps)].slice(-FINISHED_TOOLS_MAX));
}

/** Gives nothing rather than guess the order of two changes. */
export function compose(
  chosen: readonly Candidate[],
  request: DraftRequest,
  { analysis, corpus, linkWeights, precedents }: Knowledge,
): Omit<Workflow, "confidence"> | undefined {
  const taken = takenBy(request);
  const steps = finishedSteps(request, corpus);
  for (const { tool } of chosen) steps.set(tool.id, { id: claimId(tool.id, taken), tool });
  const own = chosen.map(({ tool }) => tool);
  const isOwn = (id: string): boolean => own.some((tool) => tool.id === id);
  const all = [...steps.values()].map(({ tool }) => tool);
  const pairs = pairsOf(all, analysis, corpus).filter(({ link }) => isOwn(link[1]));
  const arrangement = arrange(own, likelyLinks(pairs, linkWeights), analysis, corpus);
  if (arrangement.isGuessed) return undefined;
  const order = arrangement.order.filter(isOwn);
  const edges = [...arrangement.links.map(({ link }) => link), ...arrangement.waits];

  // The last comes first, since a read must know whether it feeds a write.
  const feedWrites = new Set<string>();
  const tasks = order.toReversed().map((id): DraftTask => {
    const step = steps.get(id)!;
    const dependencies = edges.filter(([, to]) => to === id).map(([from]) => steps.get(from)!);
    const task = {
      id: step.id,
      tool: id,
      writes: step.tool.writes,
      dependsOn: dependencies.map((each) => each.id),
    };
    const from = { intent: request.intent, dependencies, precedents };
    if (!task.writes && !feedWrites.has(task.id)) return { ...task, args: likelyArguments(step.tool, from) };
    // A finished call was made for another purpose than the one that past runs show.
    const sources = dependencies.filter(({ tool }) => isOwn(tool.id));
    const args = certainArguments(step.tool, { ...from, dependencies: sources });
    for (const arg of args.values()) if (arg.kind === "reference") feedWrites.add(arg.task);
    return { ...task, args };
  });
  const inOrder = order.map((id) => chosen.find(({ tool }) => tool.id === id)!);
  return { ...renderWorkflow(tasks.reverse()), rationale: rationaleOf(inOrder, arrangement, analysis) };
}
