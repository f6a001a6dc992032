// What is kept of stages that a model did not bring to an answer.
import { type ChatEventOf, lastAnswerOf, type StageState } from "@reprise/conversations";
import { resultsOf } from "../prompt/call-text.ts";
import { fitPassages } from "../text/fit.ts";

const FINDINGS_CHARS_MAX = 8000;

export function findingsOf(stages: readonly StageState[]): string {
  return fitPassages(resultsOf(stages), FINDINGS_CHARS_MAX).join("\n");
}

/** The latest stage's answer, or else an earlier one's, or else what the tools gave. */
export function conclusionOf(
  stages: readonly StageState[],
): Pick<ChatEventOf<"message.ended">, "status" | "text" | "error"> {
  const error = stages.at(-1)?.ended?.error;
  const answer = lastAnswerOf(stages);
  if (answer) return { status: "completed", text: answer.text, error };
  const findings = findingsOf(stages);
  if (findings === "") return { status: "failed", text: "", error };
  return { status: "completed", text: `No model wrote an answer. The tools gave this:\n${findings}`, error };
}
