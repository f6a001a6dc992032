// Revision 2025-11-25: the server sends the client a request. A person may take longer than a client waits for a
// tool, so the form outlives the call: the agent gets its handle, and the answer counts whenever it comes.
import type { Server } from "@modelcontextprotocol/server";
import type { Decision, RunView } from "@reprise/contracts";
import { TIMER_MS_MAX } from "@reprise/util/waiting";
import type { Approver, McpSession } from "../session/session.ts";
import {
  applyAnswer,
  decisionForPerson,
  type Elicited,
  type Elicitor,
  prepareForm,
  showsForms,
  type ToolCall,
} from "./elicitor.ts";

const STILL_OPEN = "The user has been shown a form for this, and has not answered yet.";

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
      const decision = showsForms(this.server.getClientCapabilities()) ? decisionForPerson(view) : undefined;
      const approver = decision && (await this.session.approver());
      if (!decision || !approver) return { kind: "run", view };

      const form = this.#show(approver, view, decision);
      const { waitMs } = call.waiting();
      const signal = AbortSignal.any([call.context.mcpReq.signal, form.failed]);
      // The journal says when the decision is made, be it in the form or at a terminal.
      view = await agent.run(first.id, { waitMs, signal, past: decision.id }).catch((error: unknown) => {
        if (form.failed.aborted) return agent.run(first.id, {});
        throw error;
      });
      if (form.failed.aborted)
        return { kind: "run", view, note: String(form.failed.reason), isUnanswered: true };
      if (view.pending.some(({ id }) => id === decision.id)) return { kind: "run", view, note: STILL_OPEN };
    }
  }

  #withdrawStale({ id, pending }: RunView): void {
    for (const form of this.#open.values()) {
      if (form.run === id && !pending.some((decision) => decision.id === form.decision)) form.withdraw();
    }
  }

  /** A form that is already open is not shown a second time. */
  #show(approver: Approver, view: RunView, decision: Decision): OpenForm {
    const run = view.id;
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
    void prepareForm(approver, view, decision, this.session.settings)
      .then(async ({ request, offered }) => {
        const result = await this.server.elicitInput(request, { signal: withdrawal.signal, timeout });
        return applyAnswer(approver, { run, decision, offered }, result);
      })
      .catch((error: unknown) => `The form failed: ${(error as Error).message}`)
      .then((problem) => {
        this.#open.delete(key);
        if (problem !== undefined && !withdrawal.signal.aborted) failure.abort(problem);
      });
    return form;
  }
}
