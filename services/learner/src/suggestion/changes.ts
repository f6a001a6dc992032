// Whether some tools make the changes that an intent asks for, and no others. Scores cannot tell, since a tool that
// shows commits is as close to "commit" as the one that makes them. So the intent's verbs are held against the tools'.
import { stepsOfIntent } from "../retrieval/parts.ts";
import { type Action, actionsOf } from "../text/actions.ts";
import { actionTermsOf } from "../text/words.ts";
import type { PastRun } from "./past-runs.ts";
import type { Corpus, QueryAnalysis } from "./query-analysis.ts";
import type { ToolSignature } from "./tool-signature.ts";

type Work = Pick<PastRun, "intent" | "tools">;

/** From this similarity on, past work is the same job in other words. */
const SAME_JOB_MIN = 0.7;
/** An unlisted verb asks for a change if it is this likely to mean some other tool that makes one. */
const CHANGE_CHANCE_MIN = 0.2;
const MAKING = actionTermsOf("add create");

/** It has the verb. Or the verb says only that something is made, and it is named after that, as `create_user` for "add a user". */
export function performs(tool: ToolSignature, { verb, object, kind }: Action): boolean {
  // "Unstages all staged changes" does not stage them.
  if (tool.change === "loss" && kind === "change") return false;
  const isMade = verb === undefined || MAKING.includes(verb);
  if (isMade && tool.mayChange && object.some((term) => tool.terms.name.has(term))) return true;
  if (verb === undefined || !tool.actions.has(verb)) return false;
  // A read can be named `load_report`, but "staged" in `diff_staged` is not its verb.
  return tool.mayChange || tool.nameWords.has(verb) || (kind !== "loss" && kind !== "change");
}

const pastActions = new WeakMap<Work, Action[]>();

function hasAskedFor(work: Work, { verb }: Action): boolean {
  if (!pastActions.has(work)) pastActions.set(work, stepsOfIntent(work.intent).flatMap(actionsOf));
  return pastActions.get(work)!.some((action) => action.verb === verb);
}

/** The steps that ask for a change which the tools do not make, by their own words or as `past` work shows. */
export function changesLacking(
  chosen: readonly string[],
  { clauses, neighbors, finished }: QueryAnalysis,
  { tools }: Corpus,
  past: readonly Work[] = neighbors.map(({ run }) => run),
): string[] {
  const ids = new Set([...chosen, ...finished]);
  const own = [...ids].flatMap((id) => tools.get(id) ?? []);
  const repeated = past.filter(
    (work) =>
      work.tools.some((id) => ids.has(id)) &&
      work.tools.every((id) => ids.has(id) || !tools.get(id)?.mayChange),
  );
  const isDone = (action: Action): boolean =>
    own.some((tool) => performs(tool, action)) || repeated.some((work) => hasAskedFor(work, action));
  return clauses.flatMap(({ text, actions, leaders }) => {
    const others = [...leaders].filter(([id]) => tools.get(id)?.change && !ids.has(id));
    const meansChange = others.reduce((sum, [, chance]) => sum + chance, 0) >= CHANGE_CHANCE_MIN;
    const changes = actions.filter(({ kind }) => (kind === "command" ? meansChange : kind !== "other"));
    return changes.every(isDone) ? [] : [text];
  });
}

/** Whether the tool makes a change that neither the intent nor like past work calls for. */
export function isUnasked(tool: ToolSignature, { clauses, neighbors }: QueryAnalysis): boolean {
  if (!tool.change) return false;
  const actions = clauses.flatMap((clause) => clause.actions);
  const isUsual = neighbors.some(
    ({ run, similarity }) =>
      run.tools.includes(tool.id) &&
      (similarity >= SAME_JOB_MIN || actions.some((action) => hasAskedFor(run, action))),
  );
  return !isUsual && !actions.some((action) => performs(tool, action));
}
