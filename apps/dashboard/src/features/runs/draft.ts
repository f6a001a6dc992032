// What is typed in the playground, and the requests that it stands for.
import type { Fusion, RunRequest, ListedTask, PlanRequest, RunOptions } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { Json } from "@reprise/util/json";
import { parseJson } from "../../ui/controls/parse-json.ts";

export interface Draft {
  /** A program, or a task list as JSON. */
  readonly code: string;
  /** JSON, or nothing. */
  readonly args: string;
  readonly intent: string;
  /** The run that the program continues. Its options stay, so that a mend may do no more than it could. */
  readonly mending?: { readonly run: string; readonly options: RunOptions } | undefined;
}

export const FIRST_DRAFT: Draft = {
  code: `// Call a tool as mcp.server.tool({ ... }), and return the result.
const stored = await mcp.std.cap_list({});

const names = stored
  .filter((capability) => capability.status === "active")
  .map((capability) => capability.name)
  .join(", ");

console.log(\`Found \${stored.length} capabilities\`);
return { names };
`,
  args: "",
  intent: "",
};

/** Nothing for a run that named a capability and ended before it had a program. */
export function draftMending({ submission, plans }: RunState): Draft | undefined {
  const { run, options, args, intent = "", source } = submission;
  const program = plans.at(-1)?.program ?? source;
  if (program.kind !== "code" && program.kind !== "tasks") return undefined;
  const code = program.kind === "code" ? program.code : JSON.stringify(program.tasks, null, 2);
  return { code, args: JSON.stringify(args), intent, mending: { run, options } };
}

/** Text that opens like a task list is one, as it is for `reprise run`. */
export const isTaskList = (text: string): boolean => /^\s*\[\s*\{\s*"/.test(text);

export function programOf(text: string): Pick<PlanRequest, "code" | "tasks"> {
  return isTaskList(text) ? { tasks: parseJson(text, "The task list") as ListedTask[] } : { code: text };
}

export function argumentsOf(text: string): Json | undefined {
  return text.trim() === "" ? undefined : parseJson(text, "The arguments");
}

export function requestOf({ code, args, intent, mending }: Draft, fusion: Fusion): RunRequest {
  return {
    ...programOf(code),
    args: argumentsOf(args),
    intent: intent.trim() || undefined,
    options: { ...mending?.options, fusion },
    continues: mending?.run,
  };
}
