import type { Candidate } from "./choose-tools.ts";
import type { Pair } from "./link-tools.ts";
import { clauseOf, type Reading } from "./reading.ts";

/** Evidence that is weaker than this is not worth a mention. */
const TELLING = 0.3;
const QUOTE_CHARS_MAX = 80;

function quoted(text: string): string {
  return JSON.stringify(
    text.length > QUOTE_CHARS_MAX ? `${text.slice(0, QUOTE_CHARS_MAX).toWellFormed()}…` : text,
  );
}

function whyTool({ tool, features }: Candidate, reading: Reading): string {
  const reasons: [number, string][] = [
    [features.clauseLead, `answers ${quoted(reading.clauses[clauseOf(tool.id, reading)]?.text ?? "")}`],
    [features.vote, "served similar intents before"],
    [features.companion, "usually goes with the other tools"],
    [features.supplies, "gives what another tool requires"],
    [features.found, "suits what the finished calls found"],
  ];
  const telling = reasons.filter(([strength]) => strength >= TELLING).map(([, reason]) => reason);
  return `${tool.id} ${telling.join(", and ") || "is close to the intent"}.`;
}

function whyLink({ link: [from, to], features }: Pair): string {
  if (features.declared > 0) return `${to} waits for ${from}, as was declared.`;
  if (features.learned >= TELLING) return `${to} waits for ${from}, as in past runs.`;
  if (features.fit >= TELLING) return `${to} waits for ${from}, as their schemas fit.`;
  return `${to} waits for ${from}, going by the intent's wording and how each is usually used.`;
}

export function rationaleOf(chosen: readonly Candidate[], links: readonly Pair[], reading: Reading): string {
  return [...chosen.map((candidate) => whyTool(candidate, reading)), ...links.map(whyLink)].join(" ");
}
