import { isDeepStrictEqual } from "node:util";
import { isJsonObject, type Json } from "@reprise/util/json";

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

function childrenOf(value: Json, limit: number): [string | number, Json][] {
  if (Array.isArray(value)) return [...(value as Json[]).slice(0, limit).entries()];
  return isJsonObject(value) && limit > 0 ? Object.entries(value).slice(0, limit) : [];
}

/** Where `wanted` occurs in `root`, shallowest first. The search is bounded, so it may miss deep places. */
export function pathsTo(root: Json | undefined, wanted: Json): Path[] {
  if (root === undefined) return [];
  const found: Path[] = [];
  const queue: [Path, Json][] = [[[], root]];
  for (const [path, value] of queue) {
    if (isDeepStrictEqual(value, wanted)) found.push(path);
    if (found.length === PATHS_MAX) break;
    if (path.length === DEPTH_MAX) continue;
    const room = VISITED_VALUES_MAX - queue.length;
    for (const [step, child] of childrenOf(value, room)) queue.push([[...path, step], child]);
  }
  return found;
}
