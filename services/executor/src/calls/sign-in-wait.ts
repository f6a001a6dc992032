import type { CallQuestion } from "@reprise/contracts";
import { within } from "@reprise/util/waiting";
import type { Toolbox, ToolRequest, ToolResult } from "../tools/toolbox.ts";

/** The sign-in may be completed on any replica, so the vault is the one place that is sure to show it. */
const CHECK_EVERY_MS = 500;
/** A server may refuse even a new token, and a person may confirm before they have signed in. */
const ASKS_MAX = 3;

export interface SignInWait {
  readonly toolbox: Toolbox;
  readonly request: Pick<ToolRequest, "tenant" | "person" | "signal" | "ask" | "whileWaiting">;
  readonly server: string;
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

/** Says whether the call is worth another try. `refused` is the sign-in that it was last tried with. */
async function askToSignIn(waiting: SignInWait, person: string, refused?: string): Promise<boolean> {
  const { toolbox, request, server } = waiting;
  const answering = request.ask(signInQuestion(server, person)).then((value) => ({ value }));
  for (;;) {
    const answer = await within(answering, CHECK_EVERY_MS);
    await request.whileWaiting?.();
    if (request.signal.aborted || waiting.mustSettle()) return false;
    const signIn = await toolbox.signInIdOf(request.tenant, server, person);
    if (signIn !== undefined && signIn !== refused) {
      waiting.withdrawQuestion();
      return true;
    }
    if (answer) return answer.value === true;
  }
}

/** Sends a call. If its person has no token, or one that lacks a scope, it asks them to sign in, and sends it once they have. */
export async function sendSignedIn(
  waiting: SignInWait,
  send: () => Promise<ToolResult>,
): Promise<ToolResult> {
  const { tenant, person } = waiting.request;
  if (person === undefined) return send();
  for (let asks = 0; ; asks += 1) {
    const signIn = await waiting.toolbox.signInIdOf(tenant, waiting.server, person);
    const result = await send();
    if (result.kind !== "error" || !result.needsSignIn) return result;
    if (asks === ASKS_MAX || !(await askToSignIn(waiting, person, signIn))) return result;
  }
}

/** For a server that nobody has signed in to yet. Asks the call's person to, and says whether they have. */
export async function awaitFirstSignIn(waiting: SignInWait): Promise<boolean> {
  const { toolbox, request, server } = waiting;
  if (request.person === undefined) return false;
  for (let asks = 0; asks < ASKS_MAX && (await askToSignIn(waiting, request.person)); asks += 1) {
    // The sign-in may have been completed on another replica.
    await toolbox.serverOf(request.tenant, server)?.upstream.shared.refresh({ afterChange: true });
    if (!toolbox.serverOf(request.tenant, server)?.awaitsSignIn) return true;
  }
  return false;
}
