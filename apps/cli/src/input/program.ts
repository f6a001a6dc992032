import type { ListedTask } from "@reprise/contracts";
import { isJsonObject, type Json } from "@reprise/util/json";
import { UsageError } from "@reprise/util/usage-error";
import type { Cli } from "../core/cli.ts";
import { parseDataFile, unfenced } from "./data.ts";
import { nameOf, readInput } from "./files.ts";

const DATA_FILE = /\.(jsonc?|ya?ml)$/i;
const CODE_FILE = /\.[cm]?[jt]s$/i;
/** Starts as no program does: a list of maps in JSON or YAML, or a map of `tasks`. */
const TASK_LIST_START = /^(\[\s*\{\s*"\w+"\s*:|\{\s*"tasks"\s*:|-\s+(\w+:\s|\{)|tasks:\s|---)/;

type ProgramBody = { readonly code: string } | { readonly tasks: ListedTask[] };

/** The gateway checks each task, and names what is wrong with it. */
export function tasksOf(data: Json, where: string): ListedTask[] {
  const tasks = isJsonObject(data) && Object.keys(data).join() === "tasks" ? data.tasks : data;
  if (Array.isArray(tasks)) return tasks as ListedTask[];
  throw new UsageError(`${where} must hold a list of tasks, such as [{ "id": "a", "tool": "server:tool" }].`);
}

/** For text whose name does not say what it is. An array literal of other things is a program. */
function sniffTasks(text: string, file: string): ListedTask[] | undefined {
  const start = unfenced(text)
    .replace(/^[ \t]*(#|\/\/).*$/gm, "")
    .trimStart();
  if (!TASK_LIST_START.test(start)) return undefined;
  if (!start.startsWith("[")) return tasksOf(parseDataFile(text, file), nameOf(file));
  let data: Json;
  try {
    data = parseDataFile(text, file);
  } catch {
    return undefined;
  }
  const isTask = (item: unknown) => isJsonObject(item) && "id" in item && ("tool" in item || "code" in item);
  return Array.isArray(data) && data.some(isTask) ? (data as ListedTask[]) : undefined;
}

/** A program, or a task list in JSON or YAML. `-` is standard input. */
export async function readProgram(cli: Cli, file: string): Promise<ProgramBody> {
  const text = await readInput(cli, file);
  if (text.trim() === "") throw new UsageError(`There is no program in ${nameOf(file)}: it is empty.`);
  if (DATA_FILE.test(file)) return { tasks: tasksOf(parseDataFile(text, file), file) };
  const tasks = CODE_FILE.test(file) ? undefined : sniffTasks(text, file);
  return tasks ? { tasks } : { code: text };
}
