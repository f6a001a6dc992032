// What makes a guided run's plan worth another look, without anyone asking.
import type { Messenger } from "@reprise/bus";
import { type Command, compilerQueries, type Plan, type ResultRead } from "@reprise/contracts";
import { mergeDeeply, type RunState, shorten } from "@reprise/run";
import { sameJson } from "@reprise/util/json";
import { clip } from "@reprise/util/styled-text";
import { withoutComments } from "./extension-tests.ts";
import { textsIn } from "./listed-files.ts";
import { missingField } from "./missing-fields.ts";
import type { Need } from "./propose.ts";
import { recentResults } from "./remaining-plan.ts";
import { unhandledFiles } from "./unhandled-files.ts";

const ANALYZER_WAIT_MS = 3000;
const NEEDS_MAX = 3;
const CONTEXT_CHARS_MAX = 300;

/** With no analyzer to be had, a program's fields go unchecked. */
export async function programReadsOf(messenger: Messenger, state: RunState): Promise<ResultRead[]> {
  const program = state.plans.at(-1)?.program;
  if (program?.kind !== "code" || state.recentOutcomes.isEmpty()) return [];
  const { tenant, limits } = state.submission;
  const asked = messenger.ask(
    compilerQueries.reads,
    { tenant, program, limits },
    { timeoutMs: ANALYZER_WAIT_MS },
  );
  return asked.then(
    ({ reads }) => reads,
    () => [],
  );
}

function planText({ submission, injections }: RunState, plan: Plan): string {
  const programs = [plan, ...injections.valueSeq().map((injection) => injection.plan)];
  const texts = programs.flatMap(({ program }) =>
    program.kind === "code"
      ? withoutComments(program.code)
      : program.tasks.map(({ code = "", ...task }) => `${JSON.stringify(task)}\n${withoutComments(code)}`),
  );
  // `JSON.stringify` says nothing of files, and an escaped line break is no part of the word after it.
  return [...texts, JSON.stringify(shorten(submission.args))]
    .join("\n")
    .replaceAll("JSON.stringify", "")
    .replaceAll("\\n", " ");
}

/** What the results since the last checkpoint call for. Files that pass from step to step bring one proposal. */
export function needsOfResults(state: RunState, programReads: readonly ResultRead[]): Need[] {
  const plan = state.plans.at(-1);
  if (!plan) return [];
  const text = planText(state, plan);
  const needs = recentResults(state, plan)
    .flatMap((result) => [missingField(result, plan, programReads) ?? [], unhandledFiles(result, text) ?? []])
    .flat()
    .filter(({ trigger, requirement }) => trigger.kind !== "files" || !state.proposedFor.has(requirement));
  return [...new Map(needs.map((need) => [need.requirement, need])).values()].slice(0, NEEDS_MAX);
}

export function needOfCommand({ submission, context }: RunState, command: Command): Need | undefined {
  if (submission.options.mode !== "guided" || command.type !== "update_state") return undefined;
  const merged = mergeDeeply(context, command.context ?? {});
  const changes = Object.entries(command.context ?? {}).filter(
    ([key]) => !Object.hasOwn(context, key) || !sameJson(context[key], merged[key]),
  );
  if (changes.length === 0) return undefined;
  const changed = shorten(Object.fromEntries(changes), CONTEXT_CHARS_MAX);
  const words = changes.flatMap(([key, value]) => [key, ...textsIn(shorten(value, CONTEXT_CHARS_MAX))]);
  return {
    trigger: { kind: "context", message: `The run's context changed: ${JSON.stringify(changed)}` },
    requirement: clip(words.join(" "), CONTEXT_CHARS_MAX),
  };
}
