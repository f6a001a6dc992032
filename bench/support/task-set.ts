// A labelled set: a folder with tools.json, train.jsonl and dev.jsonl. docs/internals/performance.md describes the format.
import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { PastCall } from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";
import { keywordsOf, overlap } from "../../services/learner/src/text/words.ts";

export interface SetTool {
  readonly id: string;
  readonly server: string;
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
  readonly outputSchema?: JsonObject;
  readonly annotations?: { readonly readOnlyHint?: boolean };
}

export interface Task {
  readonly intent: string;
  readonly tools: readonly string[];
  readonly links?: readonly (readonly [string, string])[];
  readonly calls?: readonly PastCall[];
  /** Trials of one task share it. */
  readonly task?: number | string;
  readonly source?: string;
}

export interface Split {
  readonly train: readonly Task[];
  readonly test: readonly Task[];
}

export interface TaskSet extends Split {
  readonly name: string;
  readonly tools: readonly SetTool[];
}

const TRAIN_TASKS_MAX = 3000;
const TEST_TASKS_MAX = 600;
const FOLDS = 5;
const DUPLICATE_OVERLAP = 0.6;

/** An even sample, if there are too many. */
function readTasks(file: string, max: number): Task[] {
  const lines = readFileSync(file, "utf8").trim().split("\n");
  return lines
    .filter((_, at) => at % Math.ceil(lines.length / max) === 0)
    .map((line) => JSON.parse(line) as Task);
}

export function loadTaskSet(folder: string | undefined): TaskSet {
  if (!folder) throw new Error("Name a folder that holds tools.json, train.jsonl and dev.jsonl.");
  const tools = JSON.parse(readFileSync(join(folder, "tools.json"), "utf8")) as SetTool[];
  return {
    name: basename(resolve(folder)),
    tools: tools.map((tool) => ({
      ...tool,
      id: `${tool.server}:${tool.name}`,
      description: tool.description ?? "",
    })),
    train: readTasks(join(folder, "train.jsonl"), TRAIN_TASKS_MAX),
    test: readTasks(join(folder, "dev.jsonl"), TEST_TASKS_MAX),
  };
}

/** Near duplicates count as one task, so that no fold is tested on what it was taught. */
export function grouped(tasks: readonly Task[]): Task[] {
  const words = tasks.map(({ intent }) => new Set(keywordsOf(intent)));
  let groups = tasks.map((_, at) => at);
  for (const [at, ours] of words.entries()) {
    const alike = new Set(groups.filter((_, other) => overlap(ours, words[other]!) >= DUPLICATE_OVERLAP));
    groups = groups.map((group) => (alike.has(group) ? at : group));
  }
  return tasks.map((task, at) => ({ ...task, task: groups[at]! }));
}

/** Trials of one task stay together. */
export function crossValidation(tasks: readonly Task[]): Split[] {
  const groups = [...new Set(tasks.map((each) => each.task ?? each))];
  const foldOf = (each: Task): number => groups.indexOf(each.task ?? each) % FOLDS;
  return Array.from({ length: FOLDS }, (_, fold) => ({
    train: tasks.filter((each) => foldOf(each) !== fold),
    test: tasks.filter((each) => foldOf(each) === fold),
  }));
}

export const mean = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0) / values.length;
export const rounded = (value: number): number => Number(value.toFixed(3));
