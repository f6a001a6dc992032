import type { Capability, Suggestion, Workflow } from "@reprise/contracts";
import { type JsonObject, sameJson } from "@reprise/util/json";
import type { ArgumentValue } from "./arguments.ts";
import { changesLacking, isUnasked } from "./changes.ts";
import { bestSelection, type Candidate, leadersOf, scoreAlone } from "./choose-tools.ts";
import { type Classifiers, PRIOR_CLASSIFIERS } from "./classifiers.ts";
import { compose, type DraftRequest, takenBy } from "./compose.ts";
import { confidenceAmong, stepsLeftOut } from "./confidence.ts";
import { claimId, renderWorkflow } from "./draft.ts";
import { type Precedent, precedentsOf, type WorkedRun } from "./precedents.ts";
import { analyzeQuery, type Corpus, type QueryAnalysis } from "./query-analysis.ts";
import { omissionOf, quoted } from "./rationale.ts";
import { scoreTogether } from "./tool-sets.ts";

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
  /** The calls of the past work that is nearest to the intent, the nearest first. */
  readonly nearRuns?: readonly WorkedRun[];
}

interface SuggestionRequest extends DraftRequest {
  /** The stored capabilities that match the intent, best first. */
  readonly capabilities?: readonly MatchedCapability[];
}

interface Judgement extends Pick<SuggestionContext, "corpus" | "classifiers"> {
  /** Whether the weights come from the tenant's own work. */
  readonly isFitted: boolean;
  readonly analysis: QueryAnalysis;
  readonly candidates: readonly Candidate[];
  confidenceIn(this: void, tools: readonly string[]): number;
}

interface Offer {
  readonly workflow: Workflow;
  /** What offers are ordered by. */
  readonly merit: number;
}

const ALTERNATIVES_MAX = 3;
/** Below this, a draft misleads more than it helps. One that may change something must be more right than wrong. */
const CONFIDENCE_MIN = { looking: 0.4, changing: 0.5 };
/** Until confidence is fitted to a tenant's work it can run high, so a draft that may change something needs more. */
const UNFITTED_MARGIN = 0.1;
/** From this probability on, the intent seems to need a tool. */
const NEEDED_MIN = 0.5;
const UNRELATED = "No tool or capability is close to this intent.";
const UNSURE = "There is too little evidence for a draft. Search for the tools of each step instead.";

/** A default is some earlier run's value, so it is shown and not filled in. */
function callingCapability(
  { name, intent, parameters, settled = {} }: MatchedCapability,
  request: SuggestionRequest,
): Omit<Workflow, "confidence"> {
  const tool = `cap:${name}`;
  const args = parameters
    .filter((each) => !each.optional || each.default !== undefined || Object.hasOwn(settled, each.name))
    .map(({ name: parameter, type, default: usual }): [string, ArgumentValue] => {
      if (Object.hasOwn(settled, parameter))
        return [parameter, { kind: "value", value: settled[parameter] ?? null }];
      if (usual === undefined) return [parameter, { kind: "missing", type }];
      const description = `Defaults to ${JSON.stringify(usual)}.`;
      return [parameter, { kind: "missing", type, description, isOptional: true }];
    });
  const task = {
    id: claimId(tool, takenBy(request)),
    tool,
    dependsOn: [],
    args: new Map(args),
    writes: true,
  };
  return {
    ...renderWorkflow([task]),
    rationale: `The capability ${name} was learned for ${JSON.stringify(intent)}.`,
    capability: name,
  };
}

/** The steps whose changes are lacking, and where there are several, those that the tools do not seem to answer. */
function omittedSteps(
  changes: readonly string[],
  tools: readonly string[],
  analysis: QueryAnalysis,
  served?: string,
): string[] {
  const unanswered = analysis.clauses.length > 1 ? stepsLeftOut(tools, analysis, served) : [];
  return [...new Set([...changes, ...unanswered])];
}

/** A capability is known to work, so it comes before any draft, unless it leaves out part of the intent. */
function offerOf(
  capability: MatchedCapability,
  request: SuggestionRequest,
  { analysis, corpus, candidates, confidenceIn }: Judgement,
): Offer {
  const { name, intent, tools } = capability;
  const score = Math.min(1, capability.score);
  const call = callingCapability(capability, request);
  if (request.intent === name || tools.length === 0)
    return { workflow: { ...call, confidence: score }, merit: 1 + score };

  // One that changes something may have been learned under another verb for the same change.
  const onlyLooks = tools.every((id) => corpus.tools.get(id)?.mayChange === false);
  const changes = onlyLooks ? changesLacking(tools, analysis, corpus, [capability]) : [];
  const steps = omittedSteps(changes, tools, analysis, intent);
  const lacking = [
    ...candidates
      .filter(({ tool, probability }) => probability >= NEEDED_MIN && !tools.includes(tool.id))
      .map(({ tool }) => tool.id),
    ...steps.map(quoted),
  ];
  // The right tools are not enough: its code was written for its own intent, which is only so much like this one.
  const confidence = Math.min(
    score * (1 - steps.length / (analysis.clauses.length || 1)),
    confidenceIn(tools),
  );
  if (lacking.length === 0) {
    // For its own intent, a tool that it seldom needs is no mark against it.
    const isOwn = request.intent === intent;
    return { workflow: { ...call, confidence: isOwn ? score : confidence }, merit: 1 + score };
  }
  const rationale = `${call.rationale} ${omissionOf(lacking)}`;
  return { workflow: { ...call, confidence, rationale }, merit: confidence };
}

function draftOf(
  chosen: readonly Candidate[],
  request: SuggestionRequest,
  { analysis, corpus, classifiers, isFitted, confidenceIn }: Judgement,
  precedents: readonly Precedent[],
): Offer | undefined {
  const ids = chosen.map(({ tool }) => tool.id);
  const changes = changesLacking(ids, analysis, corpus);
  // Verbs can mislead, as in "add a tip", but only weights that were fitted to the tenant's work may overrule them.
  if ((changes.length > 0 && !isFitted) || chosen.some(({ tool }) => isUnasked(tool, analysis)))
    return undefined;

  // This is how F1 falls if each of those changes needs a tool more.
  const confidence = (confidenceIn(ids) * 2 * ids.length) / (2 * ids.length + changes.length);
  const isChanging = changes.length > 0 || chosen.some(({ tool }) => tool.mayChange);
  const least = isChanging
    ? CONFIDENCE_MIN.changing + (isFitted ? 0 : UNFITTED_MARGIN)
    : CONFIDENCE_MIN.looking;
  if (confidence < least) return undefined;

  const draft = compose(chosen, request, { analysis, corpus, linkWeights: classifiers.links, precedents });
  if (!draft) return undefined;
  const steps = omittedSteps(changes, ids, analysis);
  const omission = steps.length > 0 ? `${omissionOf(steps.map(quoted))} ` : "";
  return { workflow: { ...draft, confidence, rationale: omission + draft.rationale }, merit: confidence };
}

/** The best selection, then its neighbors: the least sure tool swapped or dropped, and what similar work used. */
function selections(candidates: readonly Candidate[], { neighbors }: QueryAnalysis): Candidate[][] {
  const best = bestSelection(candidates);
  const surer = best.slice(0, -1);
  const all = [
    best,
    ...candidates.slice(best.length, best.length + 2).map((runnerUp) => [...surer, runnerUp]),
    surer,
    ...neighbors.slice(0, 1).map(({ run }) => candidates.filter(({ tool }) => run.tools.includes(tool.id))),
  ];
  const distinct = new Map(all.map((each) => [each.map(({ tool }) => tool.id).join("\n"), each]));
  return [...distinct.values()].filter((each) => each.length > 0);
}

/** Drafts and capabilities are judged alike: by how far their tools are likely to be the ones that are needed. */
export function suggest(request: SuggestionRequest, context: SuggestionContext): Suggestion {
  const { capabilities = [], finished = [] } = request;
  const { corpus, classifiers, nearRuns = [] } = context;
  const analysis = analyzeQuery(request, corpus);
  const leaders = leadersOf(scoreAlone(analysis, corpus, classifiers.tools));
  const candidates = scoreTogether(leaders, analysis, corpus, classifiers.sets);
  const isRelated = candidates.some(
    ({ tool, features }) => features.found > 0 || context.isRelevant(tool.id),
  );
  const confidenceIn = confidenceAmong(candidates, analysis, classifiers.confidence);
  const precedents = precedentsOf(request.intent, nearRuns);
  const isFitted = !sameJson(classifiers, PRIOR_CLASSIFIERS);
  const judgement = { analysis, corpus, classifiers, isFitted, candidates, confidenceIn };

  const drafts = (isRelated ? selections(candidates, analysis) : []).flatMap(
    (chosen) => draftOf(chosen, request, judgement, precedents) ?? [],
  );
  const stored = capabilities
    // In a re-plan, one that would only do again what is finished is no answer.
    .filter(({ tools }) => finished.length === 0 || tools.some((tool) => !analysis.finished.has(tool)))
    .map((capability) => offerOf(capability, request, judgement))
    .filter(({ workflow }) => workflow.confidence >= CONFIDENCE_MIN.looking);
  const [best, ...others] = [...stored, ...drafts]
    .sort((a, b) => b.merit - a.merit)
    .map(({ workflow }) => workflow);
  if (best) return { ...best, alternatives: others.slice(0, ALTERNATIVES_MAX) };
  return {
    ...renderWorkflow([]),
    confidence: 0,
    rationale: isRelated ? UNSURE : UNRELATED,
    alternatives: [],
  };
}
