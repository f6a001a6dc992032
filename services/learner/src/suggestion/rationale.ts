import type { Candidate } from "./choose-tools.ts";
import type { Pair } from "./link-tools.ts";
import type { Arrangement } from "./order.ts";
import { clauseOf, type QueryAnalysis } from "./query-analysis.ts";

/** Evidence that is weaker than this is not worth a mention. */
const NOTABLE = 0.3;
const QUOTE_CHARS_MAX = 80;

export function quoted(text: string): string {
  return JSON.stringify(
    text.length > QUOTE_CHARS_MAX ? `${text.slice(0, QUOTE_CHARS_MAX).toWellFormed()}…` : text,
  );
}

function whyTool({ tool, features }: Candidate, analysis: QueryAnalysis): string {
  const reasons: [number, string][] = [
    [features.clauseLead, `answers ${quoted(analysis.clauses[clauseOf(tool.id, analysis)]?.text ?? "")}`],
    [features.vote, "served similar intents before"],
    [features.found, "suits what the finished calls found"],
  ];
  const notable = reasons.filter(([strength]) => strength >= NOTABLE).map(([, reason]) => reason);
  return `${tool.id} ${notable.join(", and ") || "is close to the intent"}.`;
}

function whyLink({ link: [from, to], features }: Pair): string {
  if (features.declared > 0) return `${to} waits for ${from}, as was declared.`;
  if (features.learned >= NOTABLE) return `${to} waits for ${from}, as in past runs.`;
  if (features.fit >= NOTABLE) return `${to} waits for ${from}, as their schemas fit.`;
  return `${to} waits for ${from}, going by the intent's wording and how each is usually used.`;
}

export const omissionOf = (parts: readonly string[]): string =>
  `It seems to leave out ${parts.join(" and ")}.`;

export function rationaleOf(
  chosen: readonly Candidate[],
  { links, waits }: Arrangement,
  analysis: QueryAnalysis,
): string {
  return [
    ...chosen.map((candidate) => whyTool(candidate, analysis)),
    ...links.map(whyLink),
    ...waits.map(([from, to]) => `${to} waits for ${from}, as one of them may write.`),
  ].join(" ");
}
