import {
  type Capability,
  defaultsOf,
  type EventOf,
  hasBehavior,
  hasType,
  limitError,
  typeOfValue,
} from "@reprise/contracts";
import type { Control } from "@reprise/control";
import type { Compiler } from "@reprise/platform/compiling";
import type { RunState } from "@reprise/run";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { type Lookup, lookUp } from "@reprise/util/tool-names";
import type { NewEvent } from "../journal/journal-writer.ts";
import { failure } from "./policy-check.ts";

type Wanted = EventOf<"capability.requested">;

/** The capabilities whose code led to this call, innermost first. */
function callersOf(state: RunState, { within }: Wanted): string[] {
  const callers: string[] = [];
  for (
    let caller = state.capabilities.get(within ?? "");
    caller;
    caller = state.capabilities.get(caller.within ?? "")
  ) {
    callers.push(caller.name);
  }
  return callers;
}

/** Fills in the defaults. A misspelt argument is refused, since its default would silently be used instead. */
function bindArguments({ name, parameters }: Capability, given: Json, runtime: number): JsonObject | string {
  const args = given ?? {};
  const expected = `It takes { ${parameters.map((it) => `${it.name}: ${it.type}`).join(", ")} }.`;
  if (!isJsonObject(args)) return `The input of the capability ${name} must be an object. ${expected}`;
  const unknown = Object.keys(args).find((key) => !parameters.some((parameter) => parameter.name === key));
  if (unknown !== undefined) return `The capability ${name} has no parameter "${unknown}". ${expected}`;
  const missing = parameters.find(
    (it) => it.default === undefined && !it.optional && !Object.hasOwn(args, it.name),
  );
  if (missing) return `The capability ${name} needs a value for "${missing.name}". ${expected}`;
  const mistyped = parameters.find((it) => Object.hasOwn(args, it.name) && !hasType(args[it.name]!, it.type));
  if (mistyped && hasBehavior(runtime, "typedParameters")) {
    const value = args[mistyped.name]!;
    const actual = value === null ? "null" : typeOfValue(value);
    return `The capability ${name} needs ${mistyped.type} for "${mistyped.name}", and was given ${actual}. ${expected}`;
  }
  return { ...defaultsOf(parameters), ...args };
}

export type Binding =
  | { readonly kind: "bound"; readonly capability: Capability; readonly args: JsonObject }
  | { readonly kind: "refused"; readonly event: NewEvent };

function refusal(call: string, message: string): NewEvent {
  return { type: "call.settled", call, outcome: failure("ToolError", message), from: "unsent" };
}

/** A program that was written before a rename keeps working. */
function findCapability(all: readonly Capability[], name: string): Lookup<Capability> {
  const lookup = lookUp(all, name, "capability");
  const renamed = all.find(({ formerNames }) => formerNames.includes(name));
  return lookup.kind !== "found" && renamed ? { kind: "found", found: renamed } : lookup;
}

/** Finds the capability that a call names, as it is defined now. */
export async function bindCapability(control: Control, state: RunState, wanted: Wanted): Promise<Binding> {
  const { tenant, limits } = state.submission;
  const refuse = (message: string): Binding => ({ kind: "refused", event: refusal(wanted.call, message) });
  const all = await control.capabilities.latest(tenant);
  const lookup = findCapability(all, wanted.name);
  if (lookup.kind !== "found") return refuse(lookup.message);
  const capability = lookup.found;
  if (capability.status === "disabled") return refuse(`The capability ${capability.name} is disabled.`);

  const callers = callersOf(state, wanted);
  if (callers.includes(capability.name)) {
    return refuse(
      `Capabilities may not call in a cycle: ${[...callers.toReversed(), capability.name].join(" > ")}.`,
    );
  }
  if (callers.length >= limits.capabilityDepth) {
    const error = limitError("capabilityDepth", limits.capabilityDepth, "Capabilities are nested too deeply");
    return { kind: "refused", event: { type: "run.concluded", outcome: { status: "failed", error } } };
  }
  const args = bindArguments(capability, wanted.args, state.runtime);
  return typeof args === "string" ? refuse(args) : { kind: "bound", capability, args };
}

/** The journal keeps the compiled code, so a resume runs this version whatever happens to the capability later. */
export async function pinEvent(
  compiler: Compiler,
  state: RunState,
  call: string,
  { capability, args }: Extract<Binding, { kind: "bound" }>,
): Promise<NewEvent> {
  const { name, version, code } = capability;
  const compiled = await compiler.compile(state.submission, { kind: "code", code });
  if (compiled.kind === "refused")
    return refusal(call, `The capability ${name} cannot run: ${compiled.error.message}`);
  return { type: "capability.pinned", call, name, version, plan: compiled.plan, args };
}
