import type { Refusal, RefusalCode, RunEvent } from "@reprise/contracts";

export interface Refused {
  readonly kind: "refused";
  readonly refusal: Refusal;
}

/** A harmless repeat is accepted with no events. */
export type Decided = { readonly kind: "accepted"; readonly events: readonly RunEvent[] } | Refused;

export function accept(...events: RunEvent[]): Decided {
  return { kind: "accepted", events };
}

export function refuse(code: RefusalCode, message: string): Refused {
  return { kind: "refused", refusal: { code, message } };
}
