// One workflow, written out as a task list and as the matching program.
import type { ListedTask, MissingArgument, Workflow } from "@reprise/contracts";
import { isIdentifier } from "@reprise/language/signatures";
import type { Json } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";
import { sourceOf } from "../programs/source-text.ts";
import type { ArgumentValue } from "./arguments.ts";

export interface DraftTask {
  readonly id: string;
  readonly tool: string;
  /** Earlier tasks of the draft, or finished ones of the running workflow. */
  readonly dependsOn: readonly string[];
  readonly args: ReadonlyMap<string, ArgumentValue>;
  /** Whether it is anything but a known read. */
  readonly writes: boolean;
}

/** Names no task, so the list is refused. Left out, an optional argument would take its default. */
const UNFILLED = { $ref: "FILL IN" };
const ID_CHARS_MAX = 60;
const RESERVED = new Set(
  `args arguments ask await break capabilities case catch class compensate console const continue debugger default
   delete deps do else enum eval export extends false finally for function if implements import in instanceof
   interface let mcp new null package private protected public return state static super switch this throw true try
   typeof undefined var void while with yield`.split(/\s+/),
);

const member = (name: string | number): string =>
  typeof name === "string" && isIdentifier(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
const key = (name: string): string =>
  isIdentifier(name) && name !== "__proto__" ? name : `[${JSON.stringify(name)}]`;

/** A name for the tool's task that is also a variable's, and is not yet in `taken`, to which it is added. */
export function claimId(tool: string, taken: Set<string>): string {
  const words =
    pathOfTool(tool)
      .at(-1)!
      .match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? [];
  const camel = words
    .map((word, at) => (at === 0 ? word.toLowerCase() : word[0]!.toUpperCase() + word.slice(1).toLowerCase()))
    .join("")
    .slice(0, ID_CHARS_MAX);
  const base =
    isIdentifier(camel) && !RESERVED.has(camel) && !(camel in {}) ? camel : `task${camel && "_"}${camel}`;
  let id = base;
  for (let number = 2; taken.has(id); number += 1) id = `${base}${number}`;
  taken.add(id);
  return id;
}

function listed({ id, tool, dependsOn, args }: DraftTask, marksAll: boolean): ListedTask {
  const entries = [...args].flatMap(([name, arg]): [string, Json][] => {
    if (arg.kind === "missing") return arg.isOptional || marksAll ? [[name, UNFILLED]] : [];
    return [[name, arg.kind === "value" ? arg.value : { $ref: [arg.task, ...arg.path].join(".") }]];
  });
  return { id, tool, args: Object.fromEntries(entries), dependsOn: [...dependsOn] };
}

function callOf({ id, tool, args }: DraftTask, own: ReadonlySet<string>): string {
  const lines = [...args].map(([name, arg]) => {
    switch (arg.kind) {
      case "value":
        return `${key(name)}: ${sourceOf(arg.value)},`;
      case "reference": {
        const result = own.has(arg.task) ? arg.task : `deps${member(arg.task)}`;
        return `${key(name)}: ${result}${arg.path.map(member).join("")},`;
      }
      case "missing": {
        const note = [arg.type, arg.description].filter(Boolean).join(". ").replace(/\s+/g, " ");
        return `${key(name)}: args.${id}${member(name)}, // FILL IN: ${note}`;
      }
    }
  });
  const input = lines.length === 0 ? "" : `{\n${lines.map((line) => `  ${line}\n`).join("")}}`;
  return `mcp${pathOfTool(tool).map(member).join("")}(${input})`;
}

/** Tasks with no dependency between them share a `Promise.all`. */
function programOf(tasks: readonly DraftTask[]): string {
  const depths = new Map<string, number>();
  for (const { id, dependsOn } of tasks) {
    depths.set(id, Math.max(0, ...dependsOn.map((dependency) => (depths.get(dependency) ?? -1) + 1)));
  }
  const own = new Set(depths.keys());
  const layers = [...Map.groupBy(tasks, ({ id }) => depths.get(id)!)].sort(([a], [b]) => a - b);
  const statements = layers.map(([, layer]) => {
    const [ids, calls] = [layer.map(({ id }) => id).join(", "), layer.map((task) => callOf(task, own))];
    if (layer.length === 1) return `const ${ids} = await ${calls[0]};`;
    const items = calls.map((call) => `  ${call.replaceAll("\n", "\n  ")},\n`).join("");
    return `const [${ids}] = await Promise.all([\n${items}]);`;
  });
  return `${statements.join("\n")}\nreturn { ${[...own].join(", ")} };\n`;
}

/** It comes before the first call, so that an unfinished draft sends no write at all, rather than some. */
function guardOf(missing: readonly MissingArgument[]): string {
  const values = missing.map(({ task, argument }) => `args.${task}?.${member(argument).replace(/^\./, "")}`);
  return `// Pass these in args, or fill them in below and delete this check.
if ([${values.join(", ")}].includes(undefined)) throw new Error("Fill in the draft first.");
`;
}

/** `tasks` are in dependency order. */
export function renderWorkflow(tasks: readonly DraftTask[]): Pick<Workflow, "tasks" | "missing" | "code"> {
  const missing = tasks.flatMap(({ id, args }) =>
    [...args].flatMap(([argument, arg]) => {
      if (arg.kind !== "missing") return [];
      const { type, description } = arg;
      return [{ task: id, argument, type, ...(description !== undefined && { description }) }];
    }),
  );
  // A write that lacks nothing would be sent before the list failed at another task.
  const marksAll = tasks.some(({ id, writes }) => writes && missing.every(({ task }) => task !== id));
  const guard = missing.length > 0 && tasks.some(({ writes }) => writes) ? guardOf(missing) : "";
  return {
    tasks: tasks.map((task) => listed(task, marksAll)),
    missing,
    code: tasks.length === 0 ? "" : guard + programOf(tasks),
  };
}
