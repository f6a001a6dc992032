// Runs one piece of compiled code.
import type { CompiledCode } from "@reprise/contracts";
import { describeError } from "./errors.ts";
import { createHooks, type Observer } from "./hooks.ts";
import { rememberBuiltInsFor } from "./libraries.ts";
import { watch } from "./rejections.ts";
import type { Origin } from "./requests.ts";
import { createScope } from "./scope.ts";
import { evaluate } from "./stacks.ts";

export interface Setting {
  readonly observer: Observer;
  readonly origin: Origin;
  readonly args: unknown;
}

/** How a program, a step or a task list ended. */
export type Ending =
  | { readonly kind: "value"; readonly json: string }
  | { readonly kind: "error"; readonly thrown: unknown; readonly json: string };

export function execute(
  code: CompiledCode,
  { observer, origin, args }: Setting,
  deps: unknown,
): Promise<unknown> {
  rememberBuiltInsFor(code.text);
  const compiled = evaluate(code, origin.within === null);
  return watch(compiled(createHooks(observer, origin), createScope(origin, args, deps)), origin.step);
}

export function failure(thrown: unknown, step?: string): Ending {
  return { kind: "error", thrown, json: describeError(thrown, step) };
}

/** The JSON text of a `CallOutcome`. */
export function outcomeJson({ kind, json }: Ending): string {
  return `{"kind":"${kind}","${kind}":${json}}`;
}
