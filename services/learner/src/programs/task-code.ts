// A capability is code, so a task list that is to become one is written out as code that does the same.
import { DEFAULT_LIMITS, type ListedTask } from "@reprise/contracts";
import { normalize } from "@reprise/language/syntax";
import type { JsonObject } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";
import { sourceOf } from "./source-text.ts";

/** As in a task list, a reference that leads nowhere is an error rather than a missing argument. */
const FOLLOW = `const follow = (value, ...path) => path.reduce((inner, key) => {
  if (!Object.hasOwn(inner ?? {}, key)) throw new ReferenceError(\`A $ref finds nothing at "\${key}".\`);
  return inner[key];
}, value);`;

const DEPS = "const deps = Object.create(null);";

/** In such code, the keys of `deps` are ids of tasks. */
export const isCodeOfTasks = (code: string): boolean => code.includes(`${DEPS}\ndeps[`);

const quoted = (text: string): string => JSON.stringify(text);

function writeReference(value: JsonObject, ids: readonly string[], needs: Set<string>): string | undefined {
  const reference = Object.keys(value).length === 1 ? value["$ref"] : undefined;
  if (typeof reference !== "string") return undefined;
  // An id may hold dots, so the longest that fits wins.
  const fits = ids.filter((id) => reference.startsWith(id) && /^$|^[.[]/.test(reference.slice(id.length)));
  const [id = reference] = fits.sort((a, b) => b.length - a.length);
  needs.add(id);
  const path = reference.slice(id.length).match(/[^.[\]]+/g);
  return path ? `follow(deps[${quoted(id)}], ${path.map(quoted).join(", ")})` : `deps[${quoted(id)}]`;
}

function writeTask(
  task: ListedTask,
  ids: readonly string[],
): { id: string; needs: Set<string>; text: string } {
  const { id, tool, code, args = {}, dependsOn } = task;
  const needs = new Set(dependsOn);
  if (code === undefined) {
    const callee = pathOfTool(tool ?? "")
      .map((key) => `[${quoted(key)}]`)
      .join("");
    const input = sourceOf(args, (object) => writeReference(object, ids, needs));
    return { id, needs, text: `await mcp${callee}(${input})` };
  }
  // Reading `deps.x` implies the dependency. Any mention of an id is taken for that, which at worst orders too much.
  const words = new Set(code.match(/[\w$]+/g));
  const isMentioned = (other: string): boolean =>
    /^[\w$]+$/.test(other) ? words.has(other) : code.includes(other);
  for (const other of ids) if (other !== id && isMentioned(other)) needs.add(other);
  const body = normalize(code, DEFAULT_LIMITS.nestingDepth).text.trim();
  return { id, needs, text: `await (async (deps) => {\n${body}\n})(structuredClone({ ...deps }))` };
}

/** Throws, with the reason, for a list that code cannot stand for. */
export function codeOfTasks(tasks: readonly ListedTask[]): string {
  if (tasks.some(({ when, undo, permissionSet }) => when ?? undo ?? permissionSet)) {
    throw new Error("its tasks use when, undo or permissionSet; write it as code");
  }
  const ids = tasks.map(({ id }) => id);
  const waiting = tasks.map((task) => writeTask(task, ids));
  const done = new Set<string>();
  const lines: string[] = [];
  while (waiting.length > 0) {
    const index = waiting.findIndex(({ needs }) => needs.isSubsetOf(done));
    const next = waiting[index];
    if (!next) throw new Error("the order of its tasks is not clear; write it as code");
    waiting.splice(index, 1);
    done.add(next.id);
    lines.push(`deps[${quoted(next.id)}] = ${next.text} ?? null;`);
  }
  const helpers = lines.some((line) => line.includes("follow(")) ? [FOLLOW] : [];
  return [...helpers, DEPS, ...lines, "return { ...deps };"].join("\n");
}
