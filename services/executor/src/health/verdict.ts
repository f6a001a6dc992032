// What a type check and a preview say of a capability. It is broken only on evidence that no argument would mend.
import type { CapabilityCheck, CatalogueTool, Diagnostic } from "@reprise/contracts";
import type { CallState } from "@reprise/run";
import type { Findings } from "../preview/trial-run.ts";
import { WRONG_ARGUMENTS } from "../tools/arguments.ts";

export type Verdict = Pick<CapabilityCheck, "outcome" | "message" | "line" | "verified">;

export interface Evidence {
  /** From the tools' schemas, and the types that their results have had in runs. */
  readonly declared: readonly Diagnostic[];
  /** The same, with the types of the preview's own results instead, where it has any. */
  readonly observed: readonly Diagnostic[];
  readonly changedTools: readonly string[];
  /** Tools that declare no output schema, and whose results the preview got. */
  readonly sampledTools: readonly string[];
}

interface Reason {
  readonly message: string;
  readonly line?: number | undefined;
}

export const broken = ({ message, line }: Reason, verified: Verdict["verified"]): Verdict => ({
  outcome: "broken",
  message,
  line,
  verified,
});

export const inconclusive = (message: string, verified: Verdict["verified"] = "types"): Verdict => ({
  outcome: "inconclusive",
  message,
  verified,
});

const isAbout = ({ message }: Diagnostic, tools: readonly string[]): boolean =>
  tools.some((tool) => new RegExp(`\\s${RegExp.escape(tool)}([.,]?\\s|\\.?$)`).test(message));

/**
 * The code has worked in spite of any hint that it had then. So a hint counts only if it is about a tool that has
 * changed since and real results do not refute it, or if real results are what raise it.
 */
export function typeVerdict({
  declared,
  observed,
  changedTools,
  sampledTools,
}: Evidence): Verdict | undefined {
  const error = declared.find(({ severity }) => severity === "error");
  if (error) return broken(error, "nothing");
  for (const hint of observed) {
    const isDeclared = declared.some(({ line, column }) => line === hint.line && column === hint.column);
    if (isDeclared && isAbout(hint, changedTools)) return broken(hint, "nothing");
    if (!isDeclared && isAbout(hint, sampledTools)) return broken(hint, "types");
  }
  return undefined;
}

function failureOf({ outcome, line, within }: CallState): Reason | undefined {
  // Inside another capability, the line is one of that one's code.
  return outcome?.kind === "error"
    ? { message: outcome.error.message, line: within === undefined ? line : undefined }
    : undefined;
}

/** A server's own error, and whatever the code throws, may be due to the sample values or to the moment. */
export function previewVerdict(
  { requested, calls, incomplete, error }: Findings,
  tools: readonly CatalogueTool[],
): Verdict {
  const refusal = requested
    .filter(({ from }) => from === "unsent")
    .map(failureOf)
    .find((failure) => failure?.message.startsWith(WRONG_ARGUMENTS));
  if (refusal) return broken(refusal, "types");
  const failure = error ?? requested.map(failureOf).find(Boolean);
  if (failure)
    return {
      ...inconclusive(`With its default values, it met an error: ${failure.message}`),
      line: failure.line,
    };
  const unreviewed = tools.find(
    ({ id, awaitingReview }) =>
      awaitingReview?.some((it) => it === "read_hint" || it === "read_only") &&
      calls.some(({ tool }) => tool === id),
  );
  if (unreviewed) return inconclusive(`${unreviewed.id} was not read, because its change awaits review.`);
  if (incomplete) return inconclusive(`Its preview is incomplete. ${incomplete.message}`);
  return { outcome: "passed", verified: calls.length === 0 ? "run" : "preview" };
}
