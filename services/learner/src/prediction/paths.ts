import { isDeepStrictEqual } from "node:util";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";

/** Keys and list positions. Position -1 is the last item. */
export type Path = readonly (string | number)[];

const VISITED_VALUES_MAX = 2000;
const DEPTH_MAX = 6;
const PATHS_MAX = 6;

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  let value = root;
  for (const step of path) {
    if (typeof step === "number") value = Array.isArray(value) ? (value as Json[]).at(step) : undefined;
    else value = isJsonObject(value) && Object.hasOwn(value, step) ? value[step] : undefined;
  }
  return value;
}

interface Place {
  readonly value: Json;
  readonly depth: number;
  readonly within?: Place;
  readonly step?: string | number;
}

const pathOf = ({ within, step }: Place): Path => (within ? [...pathOf(within), step!] : []);

/** Where `wanted` occurs in `root`, shallowest first. The search is bounded, so it may miss deep places. */
export function pathsTo(root: Json | undefined, wanted: Json): Path[] {
  if (root === undefined) return [];
  const found: Path[] = [];
  const queue: Place[] = [{ value: root, depth: 0 }];
  for (const place of queue) {
    const { value, depth } = place;
    if (typeof wanted === "object" ? isDeepStrictEqual(value, wanted) : value === wanted)
      found.push(pathOf(place));
    if (found.length === PATHS_MAX) break;
    if (depth === DEPTH_MAX || typeof value !== "object" || queue.length === VISITED_VALUES_MAX) continue;
    const steps = Array.isArray(value) ? value.keys() : Object.keys(isJsonObject(value) ? value : {});
    for (const step of steps) {
      const child = { value: (value as JsonObject)[step]!, depth: depth + 1, within: place, step };
      if (queue.push(child) === VISITED_VALUES_MAX) break;
    }
  }
  return found;
}
