// What a type check and a preview say of a capability. It is broken only on evidence that no argument would mend.
import type { CapabilityCheck, CatalogueTool, Diagnostic } from "@reprise/contracts";
import type { CallState } from "@reprise/run";
import { refusesCapabilityInput } from "../calls/pin-capability.ts";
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
  /** Those of them whose results differ from those of the capability's own run by more than absent fields. */
  readonly reshapedTools: readonly string[];
  /** The preview ended as code does that reads from an absent value. */
  readonly hasThrown: boolean;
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

/** As opposed to a hint that rests on a schema. */
const goesByResults = ({ message }: Diagnostic): boolean => message.startsWith("Going by the results");

const isAtPlaceOf = (hint: Diagnostic, others: readonly Diagnostic[]): boolean =>
  others.some(({ line, column }) => line === hint.line && column === hint.column);

/**
 * The code has worked in spite of any hint that it had then. So a schema's hint counts only if the tool has changed
 * since and real results do not refute it. A field that results lack may only be optional, which takes more evidence.
 */
export function typeVerdict({
  declared,
  observed,
  changedTools,
  sampledTools,
  reshapedTools,
  hasThrown,
}: Evidence): Verdict | undefined {
  const error = declared.find(({ severity }) => severity === "error");
  if (error) return broken(error, "nothing");
  const ofSchemas = declared.filter((hint) => !goesByResults(hint));
  const ofChange = observed.find((hint) => isAtPlaceOf(hint, ofSchemas) && isAbout(hint, changedTools));
  if (ofChange) return broken(ofChange, "nothing");
  const doubts = observed.filter((hint) => goesByResults(hint) && isAbout(hint, sampledTools));
  const proven = doubts.find((hint) => hasThrown || isAbout(hint, reshapedTools));
  if (proven) return broken(proven, "types");
  const [doubt] = doubts;
  return doubt && { ...inconclusive(`${doubt.message} The field may be optional.`), line: doubt.line };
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
  if (failure && refusesCapabilityInput(failure.message)) return broken(failure, "types");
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

/** A doubt about types takes nothing from what the preview has shown to hold. */
export function graverOf(ofTypes: Verdict | undefined, ofPreview: Verdict): Verdict {
  if (ofTypes?.outcome === "broken") return ofTypes;
  return ofTypes && ofPreview.outcome === "passed" ? { ...ofTypes, verified: ofPreview.verified } : ofPreview;
}
