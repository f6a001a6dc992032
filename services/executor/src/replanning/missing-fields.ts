// A field that the remaining plan takes for granted, and that a result does not have.
import { ITERATOR, type Plan, type ResultRead } from "@reprise/contracts";
import { isExactInteger, isJsonObject, type Json } from "@reprise/util/json";
import { clip } from "@reprise/util/styled-text";
import type { Need } from "./propose.ts";
import { descendants, type RecentResult, type Step } from "./remaining-plan.ts";

const FIELDS_SHOWN_MAX = 10;
const NAME_CHARS_MAX = 100;
const ID_CHARS_MAX = 128;

const REFERENCE = /\{"\$ref":("(?:[^"\\]|\\.)*")\}/g;
const DEPENDENCY = /\bdeps\.(\w+)((?:\.\w+)+)/g;
/** Code that may test for a field before it uses it. */
const GUARD = /\?|\|\||&&|\b(?:if|try|typeof|in)\b|[=!]=/;

interface Read {
  /** How a message names what reads it. */
  readonly reader: string;
  readonly path: readonly string[];
}

const keysOf = (path: string): string[] => path.match(/[^.[\]]+/g) ?? [];

function readsOfTask({ id, task, text }: Step, source: string, ids: ReadonlySet<string>): Read[] {
  const reader = `Task ${JSON.stringify(id)}`;
  if (task?.code !== undefined) {
    const uses = GUARD.test(text) ? [] : [...text.matchAll(DEPENDENCY)];
    return uses.flatMap(([, name, path = ""]) => (name === source ? [{ reader, path: keysOf(path) }] : []));
  }
  return [...text.matchAll(REFERENCE)].flatMap(([, quoted = ""]) => {
    const reference = JSON.parse(quoted) as string;
    // An id may hold dots, so the longest that fits wins.
    const ends = [
      ...Array.from(reference.slice(0, ID_CHARS_MAX + 1).matchAll(/[.[]/g), ({ index }) => index),
      reference.length,
    ];
    const end = ends.findLast((index) => ids.has(reference.slice(0, index)));
    return reference.slice(0, end) === source ? [{ reader, path: keysOf(reference.slice(end)) }] : [];
  });
}

function readsOf(
  { node, dependants }: RecentResult,
  plan: Plan,
  programReads: readonly ResultRead[],
): Read[] {
  if (plan.program.kind === "code") {
    const { line, column } = node.range?.start ?? {};
    return programReads
      .filter(({ tool, call }) => tool === node.tool && call.line === line && call.column === column)
      .map(({ path, at }) => ({ reader: `Line ${at.line}`, path }));
  }
  const { tasks } = plan.program;
  const ids = new Set(tasks.map(({ id }) => id));
  // A condition may be there for just this case.
  const guarded = descendants(
    plan,
    tasks.flatMap(({ id, when }) => (when === undefined ? [] : id)).filter((id) => id !== node.id),
  );
  return dependants.filter(({ id }) => !guarded.has(id)).flatMap((step) => readsOfTask(step, node.id, ids));
}

function describe(value: Json): string {
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (!isJsonObject(value)) return value === null ? "null" : `a ${typeof value}`;
  const fields = Object.keys(value).slice(0, FIELDS_SHOWN_MAX);
  return fields.length === 0
    ? "an empty object"
    : `an object with the fields: ${clip(fields.join(", "), NAME_CHARS_MAX)}`;
}

/** What is at the last place that the path reaches, if it leads nowhere from there. */
function deadEnd(root: Json, path: readonly string[]): { key: string; found: string } | undefined {
  let value = root;
  for (const [index, key] of path.entries()) {
    if (isExactInteger(value)) return undefined;
    const owner = Object(value) as Record<string, Json>;
    if (value === null || !((key === ITERATOR ? Symbol.iterator : key) in owner)) {
      const place = index === 0 ? "it" : clip(path.slice(0, index).join("."), NAME_CHARS_MAX);
      return { key, found: `${place} is ${describe(value)}` };
    }
    // What follows a method or a built-in property is not data.
    if (!Object.hasOwn(owner, key)) return undefined;
    value = owner[key] ?? null;
  }
  return undefined;
}

export function missingField(
  result: RecentResult,
  plan: Plan,
  programReads: readonly ResultRead[],
): Need | undefined {
  for (const { reader, path } of readsOf(result, plan, programReads)) {
    const end = deadEnd(result.value, path);
    if (!end) continue;
    const field = clip(path.filter((key) => key !== ITERATOR).join("."), NAME_CHARS_MAX);
    const wanted = keysOf(field).findLast((key) => !/^\d+$/.test(key) && key !== "length");
    const use = end.key === ITERATOR ? `goes through ${field || "the items"} of` : `reads ${field} from`;
    return {
      trigger: { kind: "field", message: `${reader} ${use} the result of ${result.name}, but ${end.found}.` },
      requirement: `Get the ${wanted ?? "items"}`,
    };
  }
  return undefined;
}
