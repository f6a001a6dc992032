// What the runs that worked for like intents show about a tool's arguments.
import { type PastCall, typeOfValue } from "@reprise/contracts";
import { canonicalJson, type Json, sameJson } from "@reprise/util/json";
import { align, type Phrasing } from "../capabilities/phrasing.ts";
import { type Path, pathsTo, valueAt } from "../prediction/paths.ts";
import { scalarText } from "../text/values.ts";

/** A run that worked, and its calls that did. */
export interface WorkedRun {
  readonly intent: string;
  readonly calls: readonly PastCall[];
}

export interface Precedent extends WorkedRun {
  /**
   * Given if its intent says what this one does, word for word apart from values. It has this intent's value for each
   * one that the run took from its own, by that one's text.
   */
  readonly respelled: ReadonlyMap<string, Json> | undefined;
}

export interface Flow {
  readonly tool: string;
  readonly path: Path;
}

const CALLS_MAX = 200;
const ITEMS_MAX = 20;

/** Each value that the intent may spell becomes a parameter, named after the first argument that had it. */
function phrasingOf({ intent, calls }: WorkedRun): Phrasing {
  const parameters = new Map<string, Phrasing["parameters"][number]>();
  const names = new Set<string>();
  for (const { tool, args = {} } of calls.slice(0, CALLS_MAX)) {
    for (const [argument, value] of Object.entries(args)) {
      const items: readonly Json[] = Array.isArray(value) ? value.slice(0, ITEMS_MAX) : [value];
      for (const [at, item] of items.entries()) {
        const [text, name] = [scalarText(item), `${tool} ${argument} ${at}`];
        if (!text || !intent.includes(text) || parameters.has(text) || names.has(name)) continue;
        names.add(name);
        parameters.set(text, { name, type: typeOfValue(item), default: item });
      }
    }
  }
  return { intent, parameters: [...parameters.values()] };
}

export function precedentsOf(intent: string, runs: readonly WorkedRun[]): Precedent[] {
  const phrasings = runs.map(phrasingOf);
  return runs.map((run, at) => {
    const values = align(intent, phrasings[at]!, phrasings, {});
    const pairs = phrasings[at]!.parameters.flatMap(({ name, default: old }): [string, Json][] =>
      values?.has(name) ? [[canonicalJson(old ?? null), values.get(name)!]] : [],
    );
    return { ...run, respelled: values && new Map(pairs) };
  });
}

export const callsTo = (tool: string, { calls }: WorkedRun): PastCall[] =>
  calls.filter((call) => call.tool === tool);

/** Several calls were a loop or several steps, and any one of them would be a guess. */
function onlyCall(tool: string, run: WorkedRun): PastCall | undefined {
  const [only, ...others] = callsTo(tool, run);
  return others.length === 0 ? only : undefined;
}

export const argumentIn = (run: WorkedRun, tool: string, name: string): Json | undefined =>
  valueAt(onlyCall(tool, run)?.args, [name]);

export const hasVaried = (tool: string, name: string, runs: readonly WorkedRun[]): boolean =>
  new Set(runs.map((run) => canonicalJson(argumentIn(run, tool, name)))).size > 1;

function respell(value: Json, { respelled }: Precedent): Json | undefined {
  if (!Array.isArray(value)) return respelled?.get(canonicalJson(value));
  const items = value.flatMap((item: Json) => respelled?.get(canonicalJson(item)) ?? []);
  return items.length > 0 && items.length === value.length ? items : undefined;
}

/** This intent's value for the argument, if every run took it from the same place in the same words. One could by chance. */
export function spelledValue(tool: string, name: string, runs: readonly Precedent[]): Json | undefined {
  const [value, ...others] = runs.map((run) => respell(argumentIn(run, tool, name) ?? null, run));
  return others.length > 0 && others.every((other) => sameJson(other, value)) ? value : undefined;
}

function earlierResult(run: WorkedRun, source: string, tool: string): Json | undefined {
  const indexOf = (id: string): number => run.calls.findIndex((call) => call.tool === id);
  return indexOf(source) < indexOf(tool) ? onlyCall(source, run)?.result : undefined;
}

/** The places in the results of `sources` that held the argument in every run. In one run, it could be there by chance. */
export function flowsInto(
  tool: string,
  name: string,
  sources: readonly string[],
  runs: readonly WorkedRun[],
): Flow[] {
  const values = runs.map((run) => argumentIn(run, tool, name));
  if (values.includes(undefined) || runs.length < 2) return [];
  return sources.flatMap((source) => {
    const results = runs.map((run) => earlierResult(run, source, tool));
    return pathsTo(results[0], values[0]!)
      .filter((path) => results.every((result, at) => sameJson(valueAt(result, path), values[at])))
      .map((path) => ({ tool: source, path }));
  });
}
