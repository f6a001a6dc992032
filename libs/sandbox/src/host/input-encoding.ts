import { hash } from "node:crypto";
import { hasBehavior, type Limits, type Plan } from "@reprise/contracts";
import type { Json } from "@reprise/util/json";
import type { GuestInput } from "../protocol.ts";
import type { GuestBehaviors, GuestLimit, GuestMessage, SeedWords, WirePlan } from "../wire/messages.ts";

function wirePlan({ logical, physical, executable }: Plan): WirePlan {
  const layers = new Map(physical.layers.flatMap((ids, layer) => ids.map((id) => [id, layer] as const)));
  const nodes = logical.nodes.map(({ id }) => id);
  const tasks = physical.tasks.map(({ id }) => ({ id, layer: layers.get(id) ?? 0 }));
  if (executable.kind === "program") return { nodes, tasks, kind: "program", code: executable.code };
  const taskIndexes = new Map(tasks.map(({ id }, index) => [id, index]));
  const steps = executable.steps.map((step) => ({
    id: step.id,
    task: taskIndexes.get(step.task) ?? -1,
    dependsOn: [...new Set(step.dependsOn)],
    permissionSet: step.permissionSet ?? null,
    when: step.when ?? null,
    run: step.run,
  }));
  return { nodes, tasks, kind: "steps", steps };
}

function seedWords(seed: string): SeedWords {
  const digest = hash("sha256", seed, "buffer");
  return [digest.readInt32LE(0), digest.readInt32LE(4), digest.readInt32LE(8), digest.readInt32LE(12)];
}

function behaviorsOf(runtime: number): GuestBehaviors {
  return {
    unhandledRejections: hasBehavior(runtime, "unhandledRejections"),
    faithfulValues: hasBehavior(runtime, "faithfulValues"),
    exactIntegers: hasBehavior(runtime, "exactIntegers"),
    callOptions: hasBehavior(runtime, "callOptions"),
    visibleEdits: hasBehavior(runtime, "visibleEdits"),
    nodeGlobals: hasBehavior(runtime, "nodeGlobals"),
  };
}

function messageOf(input: GuestInput, limits: Limits): GuestMessage {
  switch (input.kind) {
    case "start":
      return {
        ...input,
        behaviors: behaviorsOf(input.runtime),
        plan: wirePlan(input.plan),
        seed: seedWords(input.seed),
        state: input.state ?? null,
        limits,
      };
    case "load":
    case "revise":
      return { ...input, plan: wirePlan(input.plan) };
    default:
      return input;
  }
}

function valueIn(input: GuestInput): Json {
  if (input.kind === "start" || input.kind === "load") return input.args;
  return input.kind === "settle" && input.outcome.kind === "value" ? input.outcome.value : null;
}

/** The text that the guest runtime reads, or the limit that the input's value passes. */
export function encodeInput(
  input: GuestInput,
  limits: Limits,
): { readonly text: string } | { readonly passed: GuestLimit } {
  const isTooLarge = (json: string): boolean => Buffer.byteLength(json) > limits.valueBytes;
  try {
    const text = JSON.stringify(messageOf(input, limits));
    // The value is measured alone only when it could be too large, which spares a second pass over the others.
    return isTooLarge(text) && isTooLarge(JSON.stringify(valueIn(input)))
      ? { passed: "valueBytes" }
      : { text };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { passed: error.message.includes("call stack") ? "nestingDepth" : "valueBytes" };
  }
}
