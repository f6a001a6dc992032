import type { CallToolResult, InputRequiredResult } from "@modelcontextprotocol/server";
import { discoverRequest, parseRequest, type RunView } from "@reprise/contracts";
import { capabilitySignature } from "@reprise/language/signatures";
import type { Json } from "@reprise/util/json";
import type { Elicited, Elicitor, ToolCall } from "../elicitation/elicitor.ts";
import { discoveryReply } from "../replies/discovery-reply.ts";
import { dryRunReply } from "../replies/dry-run-reply.ts";
import { fittingPreview, fittingStart, jsonReply, sizeOf } from "../replies/fit.ts";
import { pageReply } from "../replies/page-reply.ts";
import { runReply } from "../replies/run-reply.ts";
import type { McpSession } from "../session/session.ts";
import { type ControlInput, controlInput, executeInput } from "./tools.ts";

export type ToolReply = CallToolResult | InputRequiredResult;

/** What each of the three tools does. */
export class ToolHandlers {
  constructor(
    private readonly session: McpSession,
    private readonly elicitor: Elicitor,
  ) {}

  async discover(input: unknown): Promise<ToolReply> {
    const { agent, settings } = this.session;
    const request = parseRequest(discoverRequest, input, "arguments");
    return discoveryReply(await agent.discover(request), settings.replyChars, request.intent);
  }

  async execute(input: unknown, call: ToolCall): Promise<ToolReply> {
    const { idempotencyKey, dryRun, ...request } = parseRequest(executeInput, input, "arguments");
    const { agent, settings } = this.session;
    if (dryRun) return dryRunReply(await agent.dryRun(request), settings.replyChars, request.code);
    const submit = (): Promise<RunView> =>
      agent.submit({ check: true, ...request }, { ...call.waiting(), idempotencyKey });
    return this.#reply(await this.#follow(call, submit), request.code);
  }

  async control(input: unknown, call: ToolCall): Promise<ToolReply> {
    const { agent, settings } = this.session;
    const request = parseRequest(controlInput, input, "arguments");
    const { run } = request;
    switch (request.action) {
      case "wait":
        return this.#reply(await this.#wait(run, call));
      case "page":
        return pageReply(await agent.run(run, {}), request.path, request.offset, settings.replyChars);
      case "state": {
        const state = await agent.state(run);
        const fits = sizeOf(state) <= settings.replyChars;
        const partChars = Math.floor(settings.replyChars / (Object.keys(state).length + 1));
        const parts = Object.entries(state).map(([name, part]) => [
          name,
          fittingPreview(part as Json, partChars),
        ]);
        return jsonReply(fits ? state : Object.fromEntries(parts));
      }
      case "save": {
        const saved = await agent.saveCapability({ run, name: request.name, intent: request.intent });
        // Only discovery knows whether it writes, but does not offer one that is degraded or disabled.
        const { capabilities } = await agent.discover({ intent: saved.name, limit: 1 });
        const offered = capabilities.find(({ name }) => name === saved.name);
        const signature = fittingStart(
          offered?.signature ?? capabilitySignature(saved),
          Math.floor(settings.replyChars / 2),
        );
        return jsonReply({ name: saved.name, version: saved.version, signature });
      }
      default:
        return this.#reply(await this.#follow(call, () => this.#steer(request, call)));
    }
  }

  #steer(
    request: Extract<ControlInput, { action: "answer" | "fork" | "command" }>,
    call: ToolCall,
  ): Promise<RunView> {
    const { agent } = this.session;
    if (request.action === "command") return agent.command(request.run, request.command, call.waiting());
    const { action, run, decision, answer } = request;
    if (action === "fork") return agent.fork(run, { decision, ...answer }, call.waiting());
    return agent.decide(run, decision, answer, call.waiting());
  }

  /** Acts, unless this is a second try of a call that already has, and then asks the person what the run needs. */
  async #follow(call: ToolCall, act: () => Promise<RunView>): Promise<Elicited> {
    return (await this.elicitor.resume(call)) ?? this.elicitor.ask(await act(), call);
  }

  /** Also waits while a person decides somewhere else, so that an agent never has to poll. */
  async #wait(run: string, call: ToolCall): Promise<Elicited> {
    const { agent } = this.session;
    const isNew = call.context.mcpReq.requestState() === undefined;
    const before = isNew ? await agent.run(run, {}) : undefined;
    const asked = await this.#follow(call, async () =>
      before?.pending.length ? before : agent.run(run, call.waiting()),
    );
    if (asked.kind === "input") return asked;
    const [open] = asked.view.pending;
    // A decision that the agent has not heard of is reported at once, so that it can tell the user.
    const isKnown = asked.isUnanswered || before?.pending.some(({ id }) => id === open?.id);
    if (!open || !isKnown || asked.view.pending.some(({ audience }) => audience === "agent")) return asked;
    const view = await agent.run(run, { ...call.waiting(), past: open.id });
    return view.pending.some(({ id }) => id === open.id) ? { ...asked, view } : this.elicitor.ask(view, call);
  }

  #reply(asked: Elicited, code?: string): ToolReply {
    if (asked.kind === "input") return asked.result;
    return runReply(asked.view, this.session.settings, { code, note: asked.note });
  }
}
