import { hasBehavior } from "@reprise/contracts";
import { MainThreadBudget } from "@reprise/platform/main-thread-budget";
import type { RunState } from "@reprise/run";
import { faultOfSchema } from "@reprise/schema";
import { runInSlices } from "@reprise/util/slicing";
import type { NewEvent } from "../journal/journal-writer.ts";
import type { NewRequest } from "./turn-filter.ts";

/** Past it, a tenant's questions are asked unchecked. That is safe, since an answer is checked in any case. */
const budget = new MainThreadBudget();

function* refusals(tenant: string, requests: readonly NewRequest[]): Generator<void, NewEvent[]> {
  const events: NewEvent[] = [];
  for (const request of requests) {
    const schema = request.kind === "question" ? request.question.schema : undefined;
    if (request.kind !== "question" || !schema || budget.isExhausted(tenant, performance.now())) continue;
    const fault = budget.spend(tenant, () => faultOfSchema(schema));
    if (fault !== undefined) {
      const callee = request.audience === "person" ? "ask.human" : "ask.agent";
      const error = { name: "TypeError", message: `The schema of ${callee} cannot be compiled: ${fault}` };
      events.push({ type: "call.settled", call: request.id, outcome: { kind: "error", error } });
    }
    // One turn can ask thousands of questions.
    yield;
  }
  return events;
}

/** Settles the new questions that no answer could fit. The verdict is journalled, so a replay compiles nothing. */
export async function refusalsOfQuestions(
  { runtime, submission }: RunState,
  requests: readonly NewRequest[],
): Promise<NewEvent[]> {
  return hasBehavior(runtime, "checkedQuestions") ? runInSlices(refusals(submission.tenant, requests)) : [];
}
