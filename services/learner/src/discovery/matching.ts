import { type Capability, type Discovered, whyNotReadOnly } from "@reprise/contracts";
import { withCallees } from "@reprise/control";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { type Phrasing, type Binding, bindArguments } from "../capabilities/phrasing.ts";
import { cleanIntent } from "../episodes/extraction.ts";
import type { TenantView } from "../projection/tenant-view.ts";

const PHRASINGS_MAX = 30;
const RELATIVE_TIME =
  /\b(today|tonight|yesterday|tomorrow|ago|(this|last|next|past|previous|current) (\S+ )?(hour|day|week|weekend|month|quarter|year)s?)\b/i;
const YEAR_OR_TIMESTAMP = /\b(20\d\d|1\d{9}(\d{3})?)\b/;

type CapabilityMatch =
  | { readonly kind: "matched"; readonly name: string; readonly args: JsonObject }
  | { readonly kind: "unmatched"; readonly reason: string };

/** Whether a number that the intent does not spell may be what "this month" meant when the program was written. */
function isDated({ code }: Capability, intent: string, learned: readonly Json[]): boolean {
  if (!RELATIVE_TIME.test(intent)) return false;
  const unsaid = learned
    .map((value) => JSON.stringify(value).replaceAll('"', ""))
    .filter((text) => !intent.includes(text));
  return YEAR_OR_TIMESTAMP.test(code) || unsaid.some((text) => /\d/.test(text));
}

function phrasingsOf(capability: Capability, view: TenantView): Phrasing[] {
  const runs = view.runsOfProgram.get(capability.fingerprints[0] ?? "") ?? [];
  const served = runs.filter(({ success, intent }) => success && intent !== "").slice(-PHRASINGS_MAX);
  return [
    capability,
    ...served.map(({ intent, program }) => ({ intent, parameters: program?.parameters ?? [] })),
  ];
}

function bind(
  intent: string,
  capability: Capability,
  view: TenantView,
  given: JsonObject,
): Binding | undefined {
  const binding = bindArguments(intent, capability.parameters, phrasingsOf(capability, view), given);
  if (binding?.kind !== "certain") return binding;
  const learned = Object.entries(binding.args).flatMap(([name, value]) =>
    Object.hasOwn(given, name) ? [] : [value],
  );
  const reason = "its dates may be those of another day";
  return isDated(capability, intent, learned) ? { kind: "doubtful", reason } : binding;
}

/** Its arguments, if the intent leaves no doubt about any of them. */
export function settledArguments(intent: string, capability: Capability, view: TenantView): JsonObject {
  const binding = cleanIntent(intent) === intent.trim() ? bind(intent, capability, view, {}) : undefined;
  return binding?.kind === "certain" ? binding.args : {};
}

/** An intent alone cannot be the first to call an import, so any call of it here was asked for. */
function isUnaskedImport(
  { source, name, formerNames, version, createdAt }: Capability,
  view: TenantView,
): boolean {
  if (source !== "imported") return false;
  return ![name, ...formerNames].some((called) =>
    view.runsOfCapability
      .get(called)
      ?.some(({ capabilityAttempts = [] }) =>
        capabilityAttempts.some(
          (call) => call.name === called && call.version === version && call.at >= createdAt,
        ),
      ),
  );
}

/** Chooses the one capability that can run on this intent alone. `close` are those that discovery found for it. */
export function matchCapability(
  view: TenantView,
  intent: string,
  args: Json | undefined,
  close: Discovered["capabilities"],
): CapabilityMatch {
  const given = isJsonObject(args) ? args : {};
  // Known intents are stored cut short and without secrets, and what was left out may be what differs.
  const candidates = cleanIntent(intent) === intent.trim() ? view.capabilities : [];
  const bindings = candidates.flatMap((capability) => {
    const binding = bind(intent, capability, view, given);
    return binding ? [{ capability, binding }] : [];
  });
  const [only, rival] = bindings;
  const refuse = (name: string, why: string): CapabilityMatch => ({
    kind: "unmatched",
    reason: `The capability ${name} is close, but ${why}. Call it by name, with its arguments, if it is what you want.`,
  });
  if (!only) {
    if (!close[0])
      return { kind: "unmatched", reason: "No capability matches this intent. Send code instead." };
    return refuse(close[0].name, `it was learned for ${JSON.stringify(close[0].intent)}`);
  }
  const { capability, binding } = only;
  if (rival) return refuse(capability.name, `so is ${rival.capability.name}`);
  const risk = whyNotReadOnly(capability, view);
  if (risk) return refuse(capability.name, risk);
  const unasked = withCallees(capability, view.capabilities).find((each) => isUnaskedImport(each, view));
  if (unasked) return refuse(capability.name, `${unasked.name} was imported, and nobody has called it yet`);
  if (binding.kind === "doubtful") return refuse(capability.name, binding.reason);
  return { kind: "matched", name: capability.name, args: binding.args };
}
