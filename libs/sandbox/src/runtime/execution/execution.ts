// Runs one piece of compiled code.
import type { CompiledCode } from "@reprise/contracts";
import { describeError } from "../errors/errors.ts";
import { watch } from "../errors/rejections.ts";
import { evaluate } from "../errors/stacks.ts";
import { rememberBuiltInsFor } from "../globals/library-loader.ts";
import type { RequestOrigin } from "../requests/requests.ts";
import { createScope } from "../requests/scope.ts";
import { createHooks, type PlanObserver } from "./hooks.ts";

export interface ExecutionContext {
  readonly observer: PlanObserver;
  readonly origin: RequestOrigin;
  readonly args: unknown;
}

/** How a program, a step or a task list ended. */
export type Completion =
  | { readonly kind: "value"; readonly json: string }
  | { readonly kind: "error"; readonly thrown: unknown; readonly json: string };

export function execute(
  code: CompiledCode,
  { observer, origin, args }: ExecutionContext,
  deps: unknown,
): Promise<unknown> {
  rememberBuiltInsFor(code.text);
  const compiled = evaluate(code, origin.within === null);
  return watch(compiled(createHooks(observer, origin), createScope(origin, args, deps)), origin.step);
}

export function failure(thrown: unknown, step?: string): Completion {
  return { kind: "error", thrown, json: describeError(thrown, step) };
}

/** The JSON text of a `CallOutcome`. */
export function outcomeJson({ kind, json }: Completion): string {
  return `{"kind":"${kind}","${kind}":${json}}`;
}
