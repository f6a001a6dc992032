// Revision 2026-07-28: the call ends with `input_required`, and the client sends it again with the person's answer.
// The run's id travels in signed state, so the second `execute` goes on with the run instead of starting another.
import {
  createRequestStateCodec,
  type InputRequest,
  inputRequired,
  inputResponse,
  ProtocolError,
  ProtocolErrorCode,
  type RequestStateCodec,
} from "@modelcontextprotocol/server";
import type { RunView } from "@reprise/contracts";
import type { McpSession } from "../session/session.ts";
import {
  applyAnswer,
  decisionForPerson,
  capabilitiesOf,
  type Elicited,
  type Elicitor,
  prepareForm,
  showsForms,
  type ToolCall,
} from "./elicitor.ts";
import type { Offered } from "./forms.ts";
import { NOT_SIGNED_IN, signInLinkOf } from "./sign-in.ts";

const STATE_TTL_SECONDS = 24 * 3600;
/** Clients give up on a call after some rounds, and the agent would then lose its handle. */
const ROUNDS_MAX = 5;
const MORE_TO_ASK = "The user is asked the next decision when you wait.";
const FORM = "decision";

interface State {
  readonly run: string;
  readonly decision: string;
  /** Absent if the client was given a link, and no form. */
  readonly offered?: Offered;
  /** The digest of the call that the state was given to. */
  readonly call: string;
  readonly round: number;
}

export class InputRequiredElicitor implements Elicitor {
  readonly codec: RequestStateCodec<State>;

  constructor(private readonly session: McpSession) {
    const bind = (): string => session.identity;
    this.codec = createRequestStateCodec({ key: session.secret, ttlSeconds: STATE_TTL_SECONDS, bind });
  }

  /** State is good for one effect, because a decision is made only once. */
  async resume(call: ToolCall): Promise<Elicited | undefined> {
    const { mcpReq } = call.context;
    const state = mcpReq.requestState<State>();
    if (state === undefined) return undefined;
    if (state.call !== call.digest()) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        "The requestState belongs to another request.",
      );
    }
    const { agent } = this.session;
    const before = await agent.run(state.run, {});
    const decision = before.pending.find(({ id }) => id === state.decision);
    const response = inputResponse(mcpReq.inputResponses, FORM);
    if (decision?.signIn) {
      const isAccepted = response.kind === "elicit" && response.action === "accept";
      const view = isAccepted ? await agent.run(state.run, { ...call.waiting(), past: decision.id }) : before;
      if (view.pending.some(({ id }) => id === decision.id))
        return { kind: "run", view, note: NOT_SIGNED_IN, isUnanswered: true };
    }
    const { run, offered } = state;
    const approver = await this.session.approver();
    if (decision && offered && approver && response.kind === "elicit") {
      const note = await applyAnswer(approver, { run, offered, decision }, response);
      if (note !== undefined)
        return { kind: "run", view: await agent.run(state.run, {}), note, isUnanswered: true };
    }
    return this.ask(await agent.run(state.run, call.waiting()), call, state.round + 1);
  }

  async ask(view: RunView, call: ToolCall, round = 1): Promise<Elicited> {
    const capabilities = capabilitiesOf(call.context);
    const link = round <= ROUNDS_MAX && signInLinkOf(view, capabilities, this.session.settings);
    if (link) {
      const state = { run: view.id, decision: link.decision.id, call: call.digest(), round };
      return this.#require(inputRequired.elicitUrl(link.params), state, call);
    }
    const decision = showsForms(capabilities) ? decisionForPerson(view) : undefined;
    const approver = decision && (await this.session.approver());
    if (!decision || !approver) return { kind: "run", view };
    if (round > ROUNDS_MAX) return { kind: "run", view, note: MORE_TO_ASK };
    const { request, offered } = await prepareForm(approver, view, decision, this.session.settings);
    const state = { run: view.id, decision: decision.id, offered, call: call.digest(), round };
    return this.#require(inputRequired.elicit(request), state, call);
  }

  async #require(request: InputRequest, state: State, call: ToolCall): Promise<Elicited> {
    const result = inputRequired({
      inputRequests: { [FORM]: request },
      requestState: await this.codec.mint(state, call.context),
    });
    return { kind: "input", result };
  }
}
