import type { Capability, Discovered } from "@reprise/contracts";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { cleanIntent } from "../history/lessons.ts";
import type { Memory } from "../memory/memory.ts";
import { type Phrasing, type Reading, readIntent } from "./phrasing.ts";

const PHRASINGS_MAX = 30;
const RELATIVE_TIME =
  /\b(today|tonight|yesterday|tomorrow|ago|(this|last|next|past|previous|current) (\S+ )?(hour|day|week|weekend|month|quarter|year)s?)\b/i;
const YEAR_OR_TIMESTAMP = /\b(20\d\d|1\d{9}(\d{3})?)\b/;

export type Match =
  | { readonly kind: "matched"; readonly name: string; readonly args: JsonObject }
  | { readonly kind: "unmatched"; readonly reason: string };

/** Why it cannot be shown to only read, if it cannot. */
function riskOf(capability: Capability, memory: Memory, callers: readonly string[] = []): string | undefined {
  if (capability.isOpen || callers.includes(capability.name))
    return "its code does not name every tool that it may call";
  const writer = memory.tools.find(({ id, effect }) => effect !== "read" && capability.tools.includes(id));
  if (writer) return `it calls ${writer.id}, which is not a read`;
  for (const name of capability.uses) {
    const used = memory.capabilities.find((each) => each.name === name);
    const risk = used
      ? riskOf(used, memory, [...callers, capability.name])
      : `it calls ${name}, which is not active`;
    if (risk) return risk;
  }
  return undefined;
}

/** Whether a number that the intent does not spell may be what "this month" meant when the program was written. */
function isDated({ code }: Capability, intent: string, learned: readonly Json[]): boolean {
  if (!RELATIVE_TIME.test(intent)) return false;
  const unsaid = learned
    .map((value) => JSON.stringify(value).replaceAll('"', ""))
    .filter((text) => !intent.includes(text));
  return YEAR_OR_TIMESTAMP.test(code) || unsaid.some((text) => /\d/.test(text));
}

function phrasingsOf(capability: Capability, memory: Memory): Phrasing[] {
  const runs = memory.runsOfProgram.get(capability.fingerprints[0] ?? "") ?? [];
  const served = runs.filter(({ success, intent }) => success && intent !== "").slice(-PHRASINGS_MAX);
  return [
    capability,
    ...served.map(({ intent, program }) => ({ intent, parameters: program?.parameters ?? [] })),
  ];
}

function read(
  intent: string,
  capability: Capability,
  memory: Memory,
  given: JsonObject,
): Reading | undefined {
  const reading = readIntent(intent, capability.parameters, phrasingsOf(capability, memory), given);
  if (reading?.kind !== "certain") return reading;
  const learned = Object.entries(reading.args).flatMap(([name, value]) =>
    Object.hasOwn(given, name) ? [] : [value],
  );
  const reason = "its dates may be those of another day";
  return isDated(capability, intent, learned) ? { kind: "doubtful", reason } : reading;
}

/** Its arguments, if the intent leaves no doubt about any of them. */
export function settledArguments(intent: string, capability: Capability, memory: Memory): JsonObject {
  const reading = cleanIntent(intent) === intent.trim() ? read(intent, capability, memory, {}) : undefined;
  return reading?.kind === "certain" ? reading.args : {};
}

/** Chooses the one capability that can run on this intent alone. `close` are those that discovery found for it. */
export function match(
  memory: Memory,
  intent: string,
  args: Json | undefined,
  close: Discovered["capabilities"],
): Match {
  const given = isJsonObject(args) ? args : {};
  // Known intents are stored cut short and without secrets, and what was left out may be what differs.
  const candidates = cleanIntent(intent) === intent.trim() ? memory.capabilities : [];
  const readings = candidates.flatMap((capability) => {
    const reading = read(intent, capability, memory, given);
    return reading ? [{ capability, reading }] : [];
  });
  const [only, rival] = readings;
  const refuse = (name: string, why: string): Match => ({
    kind: "unmatched",
    reason: `The capability ${name} is close, but ${why}. Call it by name, with its arguments, if it is what you want.`,
  });
  if (!only) {
    if (!close[0])
      return { kind: "unmatched", reason: "No capability matches this intent. Send code instead." };
    return refuse(close[0].name, `it was learned for ${JSON.stringify(close[0].intent)}`);
  }
  const { capability, reading } = only;
  if (rival) return refuse(capability.name, `so is ${rival.capability.name}`);
  const risk = riskOf(capability, memory);
  if (risk) return refuse(capability.name, risk);
  if (reading.kind === "doubtful") return refuse(capability.name, reading.reason);
  return { kind: "matched", name: capability.name, args: reading.args };
}
