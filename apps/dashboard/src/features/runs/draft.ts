// What is typed in the playground, and the requests that it stands for.
import type { ListedTask, PlanRequest, RunError } from "@reprise/contracts";
import type { Json } from "@reprise/util/json";
import { parseJson } from "../../ui/controls/parse-json.ts";

export interface Draft {
  /** A program, or a task list as JSON. */
  readonly code: string;
  /** JSON, or nothing. */
  readonly args: string;
  readonly intent: string;
}

export type Diagnostic = Pick<RunError, "message" | "line" | "column">;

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

/** Text that opens like a task list is one, as it is for `reprise run`. The gateway checks its tasks. */
export function programOf(text: string): Pick<PlanRequest, "code" | "tasks"> {
  const isTaskList = /^\s*\[\s*\{\s*"/.test(text);
  return isTaskList ? { tasks: parseJson(text, "The task list") as ListedTask[] } : { code: text };
}

export function argumentsOf(text: string): Json | undefined {
  return text.trim() === "" ? undefined : parseJson(text, "The arguments");
}

/** A refused plan names its place only in its message. */
export function diagnosticOfRefusal({ message }: Error): Diagnostic {
  const [, line, column] = /^\w+ at line (\d+), column (\d+): /.exec(message) ?? [];
  return line === undefined ? { message } : { message, line: Number(line), column: Number(column) };
}
