// A field that the remaining plan takes for granted, and that a result does not have.
import { EACH_ITEM, ITERATOR, type Plan, type ResultRead } from "@reprise/contracts";
import { isExactInteger, isJsonObject, type Json } from "@reprise/util/json";
import { clip } from "@reprise/util/styled-text";
import type { Need } from "./propose.ts";
import { descendants, type RecentResult, type Step } from "./remaining-plan.ts";

const FIELDS_SHOWN_MAX = 10;
const NAME_CHARS_MAX = 100;
const ID_CHARS_MAX = 128;
const ITEMS_MAX = 1000;
const READS_MAX = 50;

const REFERENCE = /\{"\$ref":("(?:[^"\\]|\\.)*")\}/g;
const DEPENDENCY = /\bdeps\.(\w+)((?:\.\w+)+)/g;
const TRAVERSAL =
  /\bdeps\.(\w+)((?:\.\w+)*)\.(?:map|flatMap|forEach)\(\(?(\w+)\)? ?=> ?\3((?:\.\w+)+)(?! ?=)/g;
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
    const uses = GUARD.test(text) ? [] : [...text.matchAll(DEPENDENCY), ...text.matchAll(TRAVERSAL)];
    return uses
      .filter(([, name]) => name === source)
      .map(([, , path = "", , inItem]) => ({
        reader,
        path: [...keysOf(path), ...(inItem ? [EACH_ITEM, ...keysOf(inItem)] : [])],
      }));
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
      const place =
        index === 0 ? "it" : clip(path.slice(0, index).join(".").replace(/^\d+$/, "item $&"), NAME_CHARS_MAX);
      return { key, found: `${place} is ${describe(value)}` };
    }
    // What follows a method or a built-in property is not data.
    if (!Object.hasOwn(owner, key)) return undefined;
    value = owner[key] ?? null;
  }
  return undefined;
}

/** A field that some items lack may be optional, so it counts only if they all do, or if the plan reads on from it. */
function deadEndInItems(root: Json, path: readonly string[]): ReturnType<typeof deadEnd> {
  const at = path.indexOf(EACH_ITEM);
  const [toList, inItem] = [path.slice(0, at), path.slice(at + 1)];
  const list = toList.reduce((value, key) => (Object(value) as Record<string, Json>)[key] ?? null, root);
  const indexes = Array.isArray(list) ? [...list.slice(0, ITEMS_MAX).keys()] : [];
  const endAt = (index: number, keys: readonly string[]) => deadEnd(root, [...toList, `${index}`, ...keys]);
  if (indexes.length > 0 && indexes.every((index) => endAt(index, inItem))) return endAt(0, inItem);
  const owner = inItem.slice(0, -1);
  const lacking = owner.length > 0 ? indexes.find((index) => endAt(index, owner)) : undefined;
  return lacking === undefined ? undefined : endAt(lacking, owner);
}

export function missingField(
  result: RecentResult,
  plan: Plan,
  programReads: readonly ResultRead[],
): Need | undefined {
  for (const { reader, path } of readsOf(result, plan, programReads).slice(0, READS_MAX)) {
    const isOfItems = path.includes(EACH_ITEM);
    const end = (isOfItems ? deadEndInItems : deadEnd)(result.value, path);
    if (!end) continue;
    // What follows the missing field may be a method, which is nothing to search for.
    const keys = isOfItems ? path.slice(0, path.lastIndexOf(end.key) + 1) : path;
    const named = keys.filter((key) => key !== ITERATOR).map((key) => (key === EACH_ITEM ? "*" : key));
    const field = clip(named.join("."), NAME_CHARS_MAX);
    const wanted = keysOf(field).findLast((key) => !/^(?:\d+|\*|length)$/.test(key));
    const use = end.key === ITERATOR ? `goes through ${field || "the items"} of` : `reads ${field} from`;
    return {
      trigger: { kind: "field", message: `${reader} ${use} the result of ${result.name}, but ${end.found}.` },
      requirement: `Get the ${wanted ?? "items"}`,
    };
  }
  return undefined;
}
