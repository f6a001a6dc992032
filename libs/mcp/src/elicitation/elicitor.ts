import { hash } from "node:crypto";
import type { ClientCapabilities, InputRequiredResult, ServerContext } from "@modelcontextprotocol/server";
import type { WaitOptions } from "@reprise/client";
import { RefusedError, type RunView } from "@reprise/contracts";
import { canonicalJson } from "@reprise/util/json";
import type { Approver } from "../session/session.ts";
import { type Form, formOf } from "./forms.ts";

const NOT_ANSWERED = "The user closed the form without deciding.";

/** One request that may have to ask a person. */
export interface ToolCall {
  readonly context: ServerContext;
  /** The same when a client sends the same call again. */
  digest(): string;
  /** What is left of the time before the call must be answered. */
  waiting(): WaitOptions & { waitMs: number };
}

/** `request` is all that tells it from another. */
export function callOf(context: ServerContext, request: unknown, waitMs: number): ToolCall {
  const deadline = Date.now() + waitMs;
  return {
    context,
    digest: () => hash("sha256", canonicalJson(request), "base64url"),
    waiting: () => ({ waitMs: Math.max(0, deadline - Date.now()), signal: context.mcpReq.signal }),
  };
}

export type Elicited =
  /** `isUnanswered`: the person was asked and did not decide, so asking again at once would nag. */
  | {
      readonly kind: "run";
      readonly view: RunView;
      readonly note?: string | undefined;
      readonly isUnanswered?: boolean;
    }
  | { readonly kind: "input"; readonly result: InputRequiredResult };

/** Puts a run's decisions to the person behind the client, in the way of one protocol revision. */
export interface Elicitor {
  /** If the call is a client's second try, carrying a person's answer: applies it, and goes on from there. */
  resume(call: ToolCall): Promise<Elicited | undefined>;
  ask(view: RunView, call: ToolCall): Promise<Elicited>;
}

export interface Question {
  readonly decision: string;
  readonly expiresAt: number;
  readonly form: Form;
}

export function showsForms(capabilities: ClientCapabilities | undefined): boolean {
  const elicitation = capabilities?.elicitation;
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

/** The decisions of a run that are meant for a person and fit in a form. */
export function questionsOf(view: RunView): Question[] {
  return view.pending.flatMap((decision) => {
    const form = decision.audience === "person" ? formOf(view.id, decision) : undefined;
    return form ? [{ decision: decision.id, expiresAt: decision.expiresAt, form }] : [];
  });
}

/** Gives nothing once the answer stands, and otherwise why it does not. */
export async function applyAnswer(
  approver: Approver,
  run: string,
  { decision, form }: Question,
  result: Parameters<Form["answerFrom"]>[0],
): Promise<string | undefined> {
  const answer = form.answerFrom(result);
  if (!answer) return NOT_ANSWERED;
  try {
    await approver.decide(run, decision, answer, {});
    return undefined;
  } catch (error) {
    if (error instanceof RefusedError) return `The user's answer was not taken: ${error.message}`;
    throw error;
  }
}
