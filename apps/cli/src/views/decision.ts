import type { Decision } from "@reprise/contracts";
import { shellWord } from "../core/cli.ts";
import { bodyLines, countApproved, type Detail, leadLines, paragraphs, type Review } from "@reprise/review";
import type { Json } from "@reprise/util/json";
import { cyan, dim, indent, type Line, yellow } from "../terminal/text.ts";
import { relativeTime } from "./time.ts";

export const BRIEFLY: Detail = { argumentLinesMax: 30 };

function answerHints({ kind, choices = [], schema }: Decision): Line[] {
  if (kind !== "question") return [];
  const shown = (choice: Json) => (typeof choice === "string" ? choice : JSON.stringify(choice));
  const needsSchema = schema !== undefined && JSON.stringify(schema) !== '{"type":"boolean"}';
  return [
    ...choices.map((choice, index): Line => [cyan(`${index + 1}. `), shown(choice)]),
    ...(needsSchema ? [dim(`The answer must fit ${JSON.stringify(schema)}`)] : []),
  ];
}

/** What is being decided. */
export function decisionLines(review: Review, detail: Detail): Line[] {
  const { decision, title } = review;
  return [
    [yellow(title), dim(`  ${decision.id}, expires ${relativeTime(decision.expiresAt)}`)],
    ...indent(paragraphs(leadLines(review), [...bodyLines(review, detail), ...answerHints(decision)])),
  ];
}

/** The commands that answer it. */
export function answerCommands(run: string, { id, kind, signIn }: Decision): string[] {
  if (signIn) return [`login ${shellWord(signIn.server)}`, `reject ${run} ${id}`];
  if (kind === "question") return [`answer ${run} VALUE --decision ${id}`];
  if (kind === "repeat") return ["reuse", "retry", "reject"].map((action) => `${action} ${run} ${id}`);
  const accepting =
    kind === "in_doubt"
      ? [`retry ${run} ${id}`, `resolve ${run} RESULT --decision ${id}`]
      : [`approve ${run} ${id}`];
  return [...accepting, `reject ${run} ${id}`];
}

/** A decision with nothing cut, and the commands that answer it. */
export function waitingLines(review: Review, formatCommand: (command: string) => string): Line[] {
  const { run, decision, covered, preview } = review;
  const advise = (command: string): Line => [dim("$ "), formatCommand(command)];
  const all = [
    advise(`approve ${run} ${decision.id} --preview ${preview}`),
    dim(`  # all ${countApproved(review)}`),
  ];
  return [
    ...decisionLines(review, {}),
    "",
    ...indent([
      ...(decision.likeThis ?? []).map(({ when }) => dim(`Calls like this: ${when}`)),
      ...(covered.length > 0 ? [all] : []),
      ...answerCommands(run, decision).map(advise),
    ]),
  ];
}
