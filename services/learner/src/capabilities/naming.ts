import { type Capability, capabilityName, type CapabilityParameter, RefusedError } from "@reprise/contracts";
import { lookUp, pathOfTool } from "@reprise/util/tool-names";
import { splitIdentifier } from "../text/tool-text.ts";
import { termsOf } from "../text/words.ts";

const WORDS_MAX = 6;
const CHARS_MAX = 56;
const NOISE = new Set(["a", "an", "the", "please", "secret"]);

function plainWords(text: string): string[] {
  return (
    splitIdentifier(text)
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? []
  );
}

export function named<Found extends Capability>(capabilities: readonly Found[], name: string): Found {
  const result = lookUp(capabilities, name, "capability");
  if (result.kind !== "found") throw new RefusedError("not_found", result.message);
  return result.found;
}

/** Calls ignore case and separators, so names that differ only in those would be confused. */
export function isNameTaken(name: string, capabilities: readonly Capability[]): boolean {
  const plain = (text: string): string => text.replaceAll("_", "").toLowerCase();
  return capabilities.some((other) => [other.name, ...other.formerNames].map(plain).includes(plain(name)));
}

/** From the intent's words, without the values that became parameters: "name of employee 3" is `name_of_employee`. */
export function nameFor(
  {
    intent,
    tools,
    parameters,
  }: { intent: string; tools: readonly string[]; parameters: readonly CapabilityParameter[] },
  capabilities: readonly Capability[],
): string {
  const values = parameters.flatMap((each) => (typeof each.default === "string" ? [each.default] : []));
  const general = values.reduce(
    (rest, value) => ` ${rest} `.replace(` ${value} `, " "),
    intent.replace(/["'`]/g, " "),
  );
  const words = plainWords(general).filter((word) => !NOISE.has(word) && !/^\d/.test(word));
  const chosen = words.slice(0, WORDS_MAX);
  while (chosen.length > 0 && termsOf(chosen.at(-1) ?? "").length === 0) chosen.pop();
  const ofTool = plainWords(pathOfTool(tools.at(-1) ?? "").join(" "));
  const candidates = [chosen, ofTool].map((deps) => deps.join("_").slice(0, CHARS_MAX));
  const stem = candidates.find((candidate) => capabilityName.safeParse(candidate).success) ?? "capability";
  let name = stem;
  for (let n = 2; isNameTaken(name, capabilities); n++) name = `${stem}_${n}`;
  return name;
}
