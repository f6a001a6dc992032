// How a version is added to a capability, and how a person chooses one.
import {
  type Capability,
  type CapabilityEvent,
  lineageOf,
  RefusedError,
  VERSIONS_MAX,
} from "@reprise/contracts";
import { asVersionOf, type Catalogue, digestsIn, versionsOf } from "@reprise/control";
import type { CapabilityState } from "./capability-store.ts";
import { missingPart } from "./health.ts";
import { callsItself, parameterBreak, writeChange } from "./replacement.ts";
import { inPlaceOf, previousVersion } from "./succession.ts";

export function numbered<Version extends Capability>(versions: readonly Version[], wanted: number): Version {
  const found = versions.find(({ version }) => version === wanted);
  if (found) return found;
  const known = versions.map(({ version }) => version).join(", ");
  throw new RefusedError("not_found", `${versions[0]?.name} has no version ${wanted}. It has ${known}.`);
}

export function tooManyVersions(current: Capability, state: CapabilityState): string | undefined {
  if (versionsOf(current, state).length < VERSIONS_MAX) return undefined;
  return `${current.name} has ${VERSIONS_MAX} versions, which is the most that it can have. Delete one first.`;
}

export function nextVersion(
  current: Capability,
  draft: Capability,
  { numbering }: CapabilityState,
): Capability {
  return { ...asVersionOf(current, draft), version: (numbering.get(lineageOf(current))?.last ?? 1) + 1 };
}

export function withIntentOf(current: Capability, version: Capability): Capability {
  const inheritsFrom = [...new Set([...(current.inheritsFrom ?? []), current.fromRun])];
  return { ...version, intent: current.intent, inheritsFrom };
}

interface Addition {
  readonly current: Capability;
  readonly draft: Capability;
  /** A reason of the caller's own to hold it back. */
  readonly objection?: string | undefined;
  /** Its runs had the outcomes of the current version's. */
  readonly agrees: boolean;
}

/** The new version becomes current only if callers cannot be surprised by it. Otherwise it is kept for a person. */
export function addVersion(
  { current, draft, objection, agrees }: Addition,
  state: CapabilityState,
  catalogue: Catalogue,
): { readonly version: number; readonly event: CapabilityEvent } {
  const next = nextVersion(current, draft, state);
  const { version, createdAt } = next;
  const heldBack =
    (current.pinned ? `version ${current.version} was pinned` : undefined) ??
    parameterBreak(current, next) ??
    writeChange(current, next, { catalogue, capabilities: state.capabilities }) ??
    objection;
  if (heldBack !== undefined)
    return { version, event: { type: "capabilities.added", current: [], kept: [{ ...next, heldBack }] } };
  const capability = {
    ...inPlaceOf(current, next, createdAt),
    agreesWith: agrees ? current.version : undefined,
  };
  return { version, event: { type: "capability.defined", capability } };
}

/** The version that a person has chosen, as the current one. */
export function chosenVersion(
  current: Capability,
  wanted: number | "previous",
  state: CapabilityState,
  catalogue: Catalogue,
): Capability {
  const { name } = current;
  const versions = versionsOf(current, state);
  const chosen = wanted === "previous" ? previousVersion(current, versions) : numbered(versions, wanted);
  if (!chosen)
    throw new RefusedError("invalid_request", `${name} has no earlier version that has been current.`);
  if (chosen === current) return current;
  const { capabilities } = state;
  const problem = callsItself(chosen, capabilities)
    ? "It would call itself."
    : missingPart(chosen, { digests: digestsIn(catalogue), capabilities });
  if (problem !== undefined)
    throw new RefusedError(
      "invalid_request",
      `Version ${chosen.version} of ${name} cannot be used. ${problem}`,
    );
  return inPlaceOf(current, chosen, Date.now());
}
