// Compares a run's real calls with those of an approved preview. It uses only the journal, never the guest's word.
import type { ExpectedCall, Reference, ResultPart } from "@reprise/contracts";
import { canonicalJson, isExactInteger, isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import type { CallState, RunState } from "./state.ts";

type ComparedCall = Pick<CallState, "tool" | "args" | "origin" | "toolDigest">;

/** A result never changes once it is known, so neither does a text that was filled from it. */
const filledTexts = new WeakMap<ExpectedCall, string>();

function childOf(value: Json | undefined, key: string): Json | undefined {
  if (typeof value === "string") return key === "length" ? value.length : undefined;
  const hasKeys = Array.isArray(value) || isJsonObject(value);
  return hasKeys && Object.hasOwn(value, key) ? (value as JsonObject)[key] : undefined;
}

/** Nothing, unless the call was made as it was shown, and succeeded. */
function partOf(state: RunState, { call: id, path, computed }: ResultPart): Json | undefined {
  const source = state.calls.get(state.approvedPreview?.matched.get(id) ?? "");
  if (computed || !source || source.requestedArgs || source.outcome?.kind !== "value") return undefined;
  return path.reduce(childOf, source.outcome.value);
}

/** As a template writes it. An object has no text that a person would expect. */
function textOf(value: Json | undefined): string | undefined {
  if (isExactInteger(value)) return value.rawJSON;
  return value === undefined || (typeof value === "object" && value !== null) ? undefined : String(value);
}

function valueOf(state: RunState, reference: Reference): Json | undefined {
  if ("value" in reference) return partOf(state, reference.value);
  const texts = reference.text.map((part) => (typeof part === "string" ? part : textOf(partOf(state, part))));
  return texts.includes(undefined) ? undefined : texts.join("");
}

/** Its arguments with the results known so far in their places, and whether that filled them all. */
export function fillExpected(state: RunState, call: ExpectedCall): { args: JsonObject; isFilled: boolean } {
  const values = new Map(call.references?.map((it) => [JSON.stringify(it.at), valueOf(state, it)]));
  const fill = (value: Json, at: readonly string[]): Json => {
    if (Array.isArray(value)) return value.map((item: Json, index) => fill(item, [...at, String(index)]));
    if (isJsonObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fill(item, [...at, key])]));
    const filled = values.get(JSON.stringify(at));
    return filled === undefined ? value : filled;
  };
  const args = values.size === 0 ? call.args : (fill(call.args, []) as JsonObject);
  return { args, isFilled: !values.values().some((value) => value === undefined) };
}

function filledText(state: RunState, expected: ExpectedCall): string | undefined {
  if (
    !filledTexts.has(expected) &&
    (expected.references ?? []).every((it) => valueOf(state, it) !== undefined)
  )
    filledTexts.set(expected, canonicalJson(fillExpected(state, expected).args));
  return filledTexts.get(expected);
}

/** The calls of the approved preview to this tool that are still to come. */
export function stillExpected(state: RunState, tool: string): ExpectedCall[] {
  return [...(state.approvedPreview?.unmatched.get(tool)?.values() ?? [])].filter((it) => !it.isRequested);
}

/** The first of the candidates that is this call. Only the program's own calls were previewed. */
export function findExpected(
  state: RunState,
  call: ComparedCall,
  candidates: readonly ExpectedCall[] = stillExpected(state, call.tool),
): ExpectedCall | undefined {
  if (call.origin !== "program" || candidates.length === 0) return undefined;
  const text = canonicalJson(call.args);
  return candidates.find((expected) => expected.tool === call.tool && filledText(state, expected) === text);
}

/** An approval holds for the tool as it was defined when the person saw the call. */
export function covers(expected: ExpectedCall, { toolDigest }: ComparedCall): boolean {
  return expected.status === "approved" && toolDigest !== undefined && expected.toolDigest === toolDigest;
}
