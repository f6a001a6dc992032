// The agreement between the optimizer, which emits code, and the sandbox, which runs it.
import { z } from "zod";
import { permissionSet } from "../messages/submission.ts";
import type { EarlyHelper } from "./read-ahead.ts";

const compiledCode = z.object({
  /** A strict-mode JavaScript expression whose value is a `CompiledFunction`. */
  text: z.string(),
  /** Source-map mappings from `text` to the text as submitted. */
  mappings: z.string(),
});
export type CompiledCode = z.infer<typeof compiledCode>;

/** One entry of a task list. */
const executableStep = z.object({
  id: z.string(),
  /** The id of the physical task that holds it. */
  task: z.string(),
  dependsOn: z.array(z.string()),
  permissionSet: permissionSet.optional(),
  /** Gives a falsy value when the step is to be skipped. */
  when: compiledCode.optional(),
  /** Gives the step's value. It registers the step's `undo` itself. */
  run: compiledCode,
});
export type ExecutableStep = z.infer<typeof executableStep>;

export const executable = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("program"), code: compiledCode }),
  z.object({ kind: z.literal("steps"), steps: z.array(executableStep) }),
]);
export type Executable = z.infer<typeof executable>;

/** The names that every program finds in scope beside the standard globals. */
export const SCOPE_NAMES: readonly string[] = ["mcp", "capabilities", "ask", "compensate", "args", "state"];

export interface ProgramScope {
  readonly mcp: unknown;
  readonly capabilities: unknown;
  readonly ask: unknown;
  readonly compensate: unknown;
  readonly args: unknown;
  readonly state: unknown;
  /** In a task list, the values of the steps that this one depends on. */
  readonly deps: unknown;
}

/**
 * Works out the arguments of reads before the program reaches them. A `hint` function may use `values`, `read` and
 * `change`. Where one of those would have to run guest code, or meets an object that is about to change, the hint
 * ends there, unseen.
 */
export interface EarlyReads {
  readonly values: Readonly<Record<EarlyHelper, (...operands: never[]) => unknown>>;
  read(path: readonly string[], args: unknown): void;
  reads(path: readonly string[], inputs: readonly unknown[]): void;
  change(target: unknown, key: string | undefined, isDeep: boolean): void;
  group(hint: () => void): void;
  /** Hints the call that is about to be made with `args`, and then the rest. Gives `args` back. */
  lead<Args>(args: Args, path: readonly string[], hint: () => void): Args;
  /** These two give a function for a loop to call as each turn starts. It hints a window of the turns to come. */
  eachItem(items: () => unknown, hint: (item: unknown) => void): () => void;
  eachCount(
    first: () => unknown,
    test: (counter: unknown) => unknown,
    next: (counter: unknown) => unknown,
    hint: (counter: unknown) => void,
  ): () => void;
  /** Passes on the value of a call that a loop's head awaits. Gives the promise back. */
  keep<Given>(promise: Given, receive: (value: unknown) => void): Given;
}

/** How compiled code talks to the executor. Every hook is synchronous and runs no guest code. */
export interface PlanHooks {
  /** Control passes to `physical.tasks[task]`. The executor times it, and may hold the run here. */
  enter(task: number): void;
  /** `counts[i]` is how often `logical.nodes[i]` has run. Compiled code adds to it. */
  readonly counts: Uint32Array;
  /** The very next tool or capability call is the one that `logical.nodes[node]` stands for. */
  site(node: number): void;
  /**
   * Says that the program is about to call `mcp[path[0]][path[1]]...` with this plain data. Hints come in source
   * order. The executor stops at the first of a turn that is not a read it may send now.
   */
  readAhead(path: readonly string[], args: unknown): void;
  readonly early: EarlyReads;
  /** Gives its argument back. `throw x` is compiled to `throw hooks.thrown(x)`, so that a non-error has a line. */
  thrown<Value>(value: Value): Value;
  /** An async function's body ends by throwing this. Gives it back. */
  rejects<Reason>(reason: Reason): Reason;
  /** An async function's body ends by returning this, which may be a promise. */
  resolves(value: unknown): void;
  /** Gives back the promise that `new Promise` has just made. */
  readonly Watched: new (promise: object) => object;
  /** Gives a stand-in for an async function whose body cannot report all its failures. `name` is the function's. */
  watchCalls<Callee extends object>(callee: Callee, name: string): Callee;
}

export type CompiledFunction = (hooks: PlanHooks, scope: ProgramScope) => Promise<unknown>;
