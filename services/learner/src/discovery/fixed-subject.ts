import type { Capability } from "@reprise/contracts";
import { termsOf } from "../text/words.ts";

/** A file name, a path or an address. */
const PARTICULAR = /[\p{L}\p{N}_-]+(?:[./@][\p{L}\p{N}_-]+)+/gu;

/** Whether the texts that are fixed in its code tie it to something else than the intent is about. */
export function isFixedOnOther(
  capability: Pick<Capability, "intent" | "code" | "parameters" | "fixedTexts">,
  intent: string,
): boolean {
  const { code, parameters, fixedTexts = [] } = capability;
  if (fixedTexts.length === 0) return false;
  const [fixed, asked] = [new Set(termsOf(fixedTexts.join(" "))), new Set(termsOf(intent))];
  // It was made to "rename notes.txt", "notes" is in its code, and this intent does not say it.
  if (termsOf(capability.intent).some((term) => fixed.has(term) && !asked.has(term))) return true;
  const particulars = intent.match(PARTICULAR) ?? [];
  return parameters.length === 0 && particulars.some((one) => !code.includes(one));
}
