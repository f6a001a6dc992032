import {
  type Capability,
  defaultsOf,
  type EventOf,
  hasBehavior,
  hasType,
  limitError,
  typeOfValue,
} from "@reprise/contracts";
import { type Control, versionsOf, withCallees } from "@reprise/control";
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

/** Whether an error is one that `bindArguments` gives. */
export const refusesCapabilityInput = (message: string): boolean =>
  /^The (input of the capability|capability \w+ (has no parameter|needs)) /.test(message);

export type Binding =
  | {
      readonly kind: "bound";
      readonly capability: Capability;
      readonly args: JsonObject;
      /** The current versions of all that its code may call. It is absent if the run would call other ones. */
      readonly callees: readonly Capability[] | undefined;
    }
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

function versionUsed({ usedCapabilities }: RunState, { name, formerNames }: Capability): number | undefined {
  return usedCapabilities.findLast((used) => used.name === name || formerNames.includes(used.name))?.version;
}

const isSuperseded = (state: RunState, current: Capability): boolean =>
  (versionUsed(state, current) ?? current.version) !== current.version;

/** A run keeps to the version that it first used, however long it waits, unless that has been deleted. */
async function versionFor(control: Control, state: RunState, current: Capability): Promise<Capability> {
  if (!isSuperseded(state, current)) return current;
  const { capabilities, otherVersions } = await control.capabilityVersions.latest(state.submission.tenant);
  // The other view may be further on, and have another version as the current one.
  const others = [...capabilities, ...otherVersions].filter(({ version }) => version !== current.version);
  const used = versionUsed(state, current);
  return versionsOf(current, { otherVersions: others }).find(({ version }) => version === used) ?? current;
}

/** Finds the version of the capability that a call names. */
export async function bindCapability(control: Control, state: RunState, wanted: Wanted): Promise<Binding> {
  const { tenant, limits } = state.submission;
  const refuse = (message: string): Binding => ({ kind: "refused", event: refusal(wanted.call, message) });
  const all = await control.capabilities.latest(tenant);
  const lookup = findCapability(all, wanted.name);
  if (lookup.kind !== "found") return refuse(lookup.message);
  if (lookup.found.status === "disabled") return refuse(`The capability ${lookup.found.name} is disabled.`);
  const capability = await versionFor(control, state, lookup.found);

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
  if (typeof args === "string") return refuse(args);
  const [, ...named] = withCallees(capability, all);
  const callees = [capability, ...named].some(({ isOpen }) => isOpen) ? all : named;
  const isCurrent = ![lookup.found, ...callees].some((each) => isSuperseded(state, each));
  return { kind: "bound", capability, args, callees: isCurrent ? callees : undefined };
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
