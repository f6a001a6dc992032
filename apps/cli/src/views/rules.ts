import type { DrawnRule, PolicyView, ServerPolicy } from "@reprise/contracts";
import { cyan, dim, type Line, table } from "../terminal/text.ts";

/** What "allow calls like this" would save. */
export function drawnRuleLines(rules: readonly DrawnRule[]): Line[] {
  return rules.map(({ tool, when }) => ["Allow ", tool, " when ", cyan(when)]);
}

export function argumentRuleLines({ file, own }: PolicyView): Line[] {
  const rowsOf = (from: string, policy: ServerPolicy | undefined): string[][] =>
    Object.entries(policy?.tools ?? {}).flatMap(([tool, { rules = [] }]) =>
      rules.map(({ when, approvalMode }, index) => [tool, `${from} ${index + 1}`, approvalMode, when]),
    );
  const rows = [...rowsOf("file", file), ...rowsOf("own", own)];
  return rows.length === 0 ? [] : ["", ...table([["TOOL", "RULE", "MODE", "WHEN"].map(dim), ...rows])];
}
