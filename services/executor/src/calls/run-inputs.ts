// All that a run was given, as text: its source and arguments, results, and answers. Anything else it made itself.
import type { RunState } from "@reprise/run";

const texts = new WeakMap<object, string>();

function textOf(holder: object, value: unknown = holder): string {
  const text = texts.get(holder) ?? JSON.stringify(value);
  texts.set(holder, text);
  return text;
}

export function* inputsOf({ submission, calls, decisions }: RunState): Generator<string> {
  yield textOf(submission, [submission.source, submission.args]);
  for (const { outcome, from } of calls.values()) if (outcome && from !== "person") yield textOf(outcome);
  for (const known of decisions.values()) {
    if (known.status === "resolved" && known.answer.action === "answer") yield textOf(known.answer);
  }
}
