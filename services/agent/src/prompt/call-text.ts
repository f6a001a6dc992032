import type { CallEdit, ModelCall } from "@reprise/contracts";
import { callsOf, type CallState, type StageState } from "@reprise/conversations";
import { shortenObject } from "@reprise/run";
import type { Passage } from "../text/fit.ts";
import { functionName } from "../tools/names.ts";
import { EDIT_STANDS } from "./instructions.ts";

const ARGUMENT_CHARS = 300;
const EDITS_KEPT_MAX = 5;

/** A call as it is mentioned in prose. It is not JSON, which a small model would copy as a call of its own. */
function callLine({ tool, args }: ModelCall): string {
  return `${functionName(tool)}(${JSON.stringify(shortenObject(args, ARGUMENT_CHARS))})`;
}

/** Of very many edits, the later ones are counted where no cut reaches, and told as far as there is room. */
export function withEdits(edits: readonly CallEdit[] | undefined, text: string): Passage {
  if (!edits?.length) return { text };
  const told = edits.map((edit) => edit.text);
  const later = told.splice(EDITS_KEPT_MAX);
  const count = later.length > 0 ? [`They edited ${later.length} more.`] : [];
  return { kept: `${[...told, ...count, EDIT_STANDS].join(" ")}\n`, text: [...later, text].join("\n") };
}

export function callResult({ result }: CallState): Passage {
  return withEdits(result?.edits, result?.text ?? "");
}

export function callNote(call: CallState): Passage {
  return withEdits(call.result?.edits, `${callLine(call)} gave: ${call.result?.text}`);
}

/** The calls that the stages made, each with its result. */
export function resultsOf(stages: readonly StageState[]): Passage[] {
  return stages
    .flatMap(callsOf)
    .filter(({ run, result }) => run !== undefined && result)
    .map(callNote);
}
