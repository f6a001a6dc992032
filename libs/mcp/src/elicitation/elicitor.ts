import { hash } from "node:crypto";
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { WaitOptions } from "@reprise/client";
import { type Decision, type Preview, RefusedError, runPageUrl, type RunView } from "@reprise/contracts";
import { canPreview, reviewOf } from "@reprise/review";
import { canonicalJson } from "@reprise/util/json";
import { UsageError } from "@reprise/util/usage-error";
import { within } from "@reprise/util/waiting";
import type { Approver, McpSettings } from "../session/session.ts";
import { answerFrom, type Form, formOf, type FormResult, type Offered } from "./forms.ts";

/** After this the form shows the decision's own calls alone. With a call's wait, it stays under clients' 60 s. */
const PREVIEW_WAIT_MS = 8000;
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

export function showsForms(capabilities: ClientCapabilities | undefined): boolean {
  const elicitation = capabilities?.elicitation;
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

/** Since 2026-07-28, each request says what its client can do. */
export function capabilitiesOf({ mcpReq }: ServerContext): ClientCapabilities | undefined {
  const envelope: Record<string, unknown> = mcpReq.envelope ?? {};
  return envelope[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities | undefined;
}

/** No form can answer a request to sign in. */
export function decisionForPerson({ pending }: RunView): Decision | undefined {
  return pending.find(({ audience, signIn }) => audience === "person" && !signIn);
}

/** None of it is a secret, since a client may log a form or show it to its model. */
async function whereToSeeAll(
  run: string,
  { gatewayUrl, signedInLink, formatCommand }: McpSettings,
): Promise<string> {
  const url = gatewayUrl?.();
  const signedIn = await signedInLink?.(run).catch(() => undefined);
  return [
    "See all of it, and decide there:",
    ...(signedIn ? [`  In a browser, signed in by this link: ${signedIn}`] : []),
    ...(url
      ? [`  In the dashboard${signedIn ? ", if you are signed in" : ""}: ${runPageUrl(url, run)}`]
      : []),
    `  In a terminal: ${formatCommand("watch", run)}`,
  ].join("\n");
}

export function formFor(
  { id: run, intent }: RunView,
  decision: Decision,
  settings: McpSettings,
  preview?: Preview,
): Promise<Form> {
  return formOf(reviewOf({ run, intent, decision }, preview), () => whereToSeeAll(run, settings));
}

/** A preview that fails or is slow only leaves the form without the calls that follow. */
export async function prepareForm(
  approver: Approver,
  view: RunView,
  decision: Decision,
  settings: McpSettings,
): Promise<Form> {
  const preview = canPreview(decision)
    ? await within(approver.preview(view.id, decision.id), PREVIEW_WAIT_MS).catch(() => undefined)
    : undefined;
  return formFor(view, decision, settings, preview);
}

/** Gives nothing once the answer stands, and otherwise why it does not. */
export async function applyAnswer(
  approver: Approver,
  { run, decision, offered }: { run: string; decision: Decision; offered: Offered },
  result: FormResult,
): Promise<string | undefined> {
  try {
    const answer = answerFrom(decision, offered, result);
    if (!answer) return NOT_ANSWERED;
    await approver.decide(run, decision.id, answer, {});
    return undefined;
  } catch (error) {
    if (error instanceof RefusedError || error instanceof UsageError)
      return `The user's answer was not taken: ${error.message}`;
    throw error;
  }
}
