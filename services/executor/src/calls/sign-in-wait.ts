import type { CallQuestion } from "@reprise/contracts";
import { within } from "@reprise/util/waiting";
import type { Toolbox, ToolRequest, ToolResult } from "../tools/toolbox.ts";

/** The sign-in may be completed on any replica, so the vault is the one place that is sure to show it. */
const CHECK_EVERY_MS = 500;
/** A server may refuse even a new token, and a person may confirm before they have signed in. */
const ASKS_MAX = 3;

interface Sending {
  readonly toolbox: Toolbox;
  readonly request: ToolRequest;
  readonly server: string;
  send(): Promise<ToolResult>;
  withdrawQuestion(): void;
  /** Whether a write must have its outcome now, because its executor is stopping. */
  mustSettle(): boolean;
}

function signInQuestion(server: string, person: string): CallQuestion {
  return {
    question: `Sign in to "${server}" as yourself. The run then goes on by itself.`,
    schema: { type: "boolean" },
    signIn: { server, person },
  };
}

/** Says whether the call is worth another try. */
async function askToSignIn(sending: Sending, person: string): Promise<boolean> {
  const { toolbox, request, server } = sending;
  const answering = request.ask(signInQuestion(server, person)).then((value) => ({ value }));
  for (;;) {
    const answer = await within(answering, CHECK_EVERY_MS);
    await request.whileWaiting?.();
    if (request.signal.aborted || sending.mustSettle()) return false;
    if ((await toolbox.signInIdOf(request.tenant, server, person)) !== undefined) {
      sending.withdrawQuestion();
      return true;
    }
    if (answer) return answer.value === true;
  }
}

/** Sends a call. If its person has no token, it asks them to sign in, and sends it once they have. */
export async function sendSignedIn(sending: Sending): Promise<ToolResult> {
  const { person } = sending.request;
  for (let asks = 0; ; asks += 1) {
    const result = await sending.send();
    if (result.kind !== "error" || !result.needsSignIn || person === undefined) return result;
    if (asks === ASKS_MAX || !(await askToSignIn(sending, person))) return result;
  }
}
