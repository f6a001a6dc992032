// Revision 2025-11-25: the server sends the client a request. A person may take longer than a client waits for a
// tool, so the form outlives the call: the agent gets its handle, and the answer counts whenever it comes.
import { randomUUID } from "node:crypto";
import type { Server } from "@modelcontextprotocol/server";
import type { Decision, RunView } from "@reprise/contracts";
import { TIMER_MS_MAX } from "@reprise/util/waiting";
import type { McpSession } from "../session/session.ts";
import {
  applyAnswer,
  decisionForPerson,
  type Elicited,
  type Elicitor,
  prepareForm,
  showsForms,
  type ToolCall,
} from "./elicitor.ts";
import { NOT_SIGNED_IN, signInLinkOf } from "./sign-in.ts";

const STILL_OPEN = "The user has been shown a form for this, and has not answered yet.";

interface Prompt {
  readonly decision: Decision;
  /** Gives why the person has not decided, if that is known. */
  send(options: { signal: AbortSignal; timeout: number }): Promise<string | undefined>;
}

interface OpenForm {
  readonly run: string;
  readonly decision: string;
  /** Aborts, with the reason, if the form ends without deciding anything. */
  readonly failed: AbortSignal;
  withdraw(): void;
}

export class RequestElicitor implements Elicitor {
  readonly #open = new Map<string, OpenForm>();
  #hasAsked = false;

  constructor(
    private readonly server: Server,
    private readonly session: McpSession,
  ) {}

  async resume(): Promise<undefined> {
    return undefined;
  }

  async ask(first: RunView, call: ToolCall): Promise<Elicited> {
    const { agent } = this.session;
    for (let view = first; ;) {
      this.#withdrawStale(view);
      const prompt = this.#signInPrompt(view) ?? (await this.#formPrompt(view));
      if (!prompt) return { kind: "run", view };

      const { decision } = prompt;
      const form = this.#show(view.id, prompt);
      const { waitMs } = call.waiting();
      const signal = AbortSignal.any([call.context.mcpReq.signal, form.failed]);
      // The journal says when the decision is made, be it in the form or at a terminal.
      view = await agent.run(first.id, { waitMs, signal, past: decision.id }).catch((error: unknown) => {
        if (form.failed.aborted) return agent.run(first.id, {});
        throw error;
      });
      if (form.failed.aborted)
        return { kind: "run", view, note: String(form.failed.reason), isUnanswered: true };
      if (view.pending.some(({ id }) => id === decision.id))
        return { kind: "run", view, note: decision.signIn ? NOT_SIGNED_IN : STILL_OPEN };
    }
  }

  #signInPrompt(view: RunView): Prompt | undefined {
    const link = signInLinkOf(view, this.server.getClientCapabilities(), this.session.settings);
    if (!link) return undefined;
    const send: Prompt["send"] = async (options) => {
      const request = { mode: "url" as const, elicitationId: randomUUID(), ...link.params };
      return (await this.server.elicitInput(request, options)).action === "accept"
        ? undefined
        : NOT_SIGNED_IN;
    };
    return { decision: link.decision, send };
  }

  async #formPrompt(view: RunView): Promise<Prompt | undefined> {
    const decision = showsForms(this.server.getClientCapabilities()) ? decisionForPerson(view) : undefined;
    const approver = decision && (await this.session.approver());
    if (!decision || !approver) return undefined;
    const send: Prompt["send"] = async (options) => {
      const { request, offered } = await prepareForm(approver, view, decision, this.session.settings);
      const result = await this.server.elicitInput(request, options);
      return applyAnswer(approver, { run: view.id, decision, offered }, result);
    };
    return { decision, send };
  }

  #withdrawStale({ id, pending }: RunView): void {
    for (const form of this.#open.values()) {
      if (form.run === id && !pending.some((decision) => decision.id === form.decision)) form.withdraw();
    }
  }

  /** A form that is already open is not shown a second time. */
  #show(run: string, { decision, send }: Prompt): OpenForm {
    const key = `${run} ${decision.id}`;
    const known = this.#open.get(key);
    if (known) return known;
    // Clients on the v1 SDK ignore the cancellation of a request whose id is 0, so a ping takes that id.
    if (!this.#hasAsked) this.server.ping().catch(() => {});
    this.#hasAsked = true;
    const failure = new AbortController();
    const withdrawal = new AbortController();
    const form = {
      run,
      decision: decision.id,
      failed: failure.signal,
      withdraw: () => withdrawal.abort("The decision has been made."),
    };
    this.#open.set(key, form);
    const timeout = Math.min(Math.max(decision.expiresAt - Date.now(), 1), TIMER_MS_MAX);
    void send({ signal: withdrawal.signal, timeout })
      .catch((error: unknown) => `The form failed: ${(error as Error).message}`)
      .then((problem) => {
        this.#open.delete(key);
        if (problem !== undefined && !withdrawal.signal.aborted) failure.abort(problem);
      });
    return form;
  }
}
