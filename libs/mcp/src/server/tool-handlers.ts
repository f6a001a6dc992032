import { randomUUID } from "node:crypto";
import type { CallToolResult, InputRequiredResult, Server } from "@modelcontextprotocol/server";
import { declaresTasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import type { WaitOptions } from "@reprise/client";
import { discoverRequest, type OwnRun, parseRequest, type RunView } from "@reprise/contracts";
import { capabilitySignature } from "@reprise/language/signatures";
import type { Json, JsonObject } from "@reprise/util/json";
import type { Elicited, Elicitor, ToolCall } from "../elicitation/elicitor.ts";
import type { ProgressReporter } from "../notices/progress-reporter.ts";
import { discoveryReply } from "../replies/discovery-reply.ts";
import { dryRunReply } from "../replies/dry-run-reply.ts";
import { type Circumstances, exposedReply } from "../replies/exposed-reply.ts";
import { fittingPreview, fittingStart, jsonReply, sizeOf } from "../replies/fit.ts";
import { pageReply } from "../replies/page-reply.ts";
import { runReply } from "../replies/run-reply.ts";
import type { McpSession } from "../session/session.ts";
import { taskReply } from "../tasks/run-tasks.ts";
import { type ControlInput, controlInput, executeInput } from "./tools.ts";

export type ToolReply = CallToolResult | InputRequiredResult;

/** A run that takes longer than this has its progress followed, or becomes a task. */
const PROGRESS_AFTER_MS = 250;
const TASK_AFTER_MS = 1000;

interface ReportedCall extends ToolCall {
  readonly progress: ProgressReporter;
}

function waitingAtMost(call: ToolCall, waitMsMax: number): WaitOptions {
  const wait = call.waiting();
  return { ...wait, waitMs: Math.min(wait.waitMs, waitMsMax) };
}

const takesTasks = ({ context }: ToolCall): boolean => declaresTasksExtension(context);

/** A run that needs a person from the start gives no task, so that the agent can tell its user. */
const isTask = (asked: Elicited, call: ToolCall): boolean =>
  asked.kind === "run" && asked.view.status === "running" && takesTasks(call);

/** What each tool does. */
export class ToolHandlers {
  constructor(
    private readonly session: McpSession,
    private readonly elicitor: Elicitor,
    private readonly server: Pick<Server, "projectCallToolResult">,
  ) {}

  async discover(input: unknown): Promise<ToolReply> {
    const { agent, settings } = this.session;
    const request = parseRequest(discoverRequest, input, "arguments");
    return discoveryReply(await agent.discover(request), settings.replyChars, request.intent);
  }

  async execute(input: unknown, call: ReportedCall): Promise<ToolReply> {
    const { idempotencyKey, dryRun, ...request } = parseRequest(executeInput, input, "arguments");
    const { agent, settings } = this.session;
    if (dryRun) return dryRunReply(await agent.dryRun(request), settings.replyChars, request.code);
    const submit = (wait: WaitOptions): Promise<RunView> =>
      agent.submit({ check: true, ...request }, { ...wait, idempotencyKey });
    const asked = await this.#follow(call, async () => {
      if (takesTasks(call)) return submit(waitingAtMost(call, TASK_AFTER_MS));
      if (!call.progress.isWanted) return submit(call.waiting());
      const view = await submit(waitingAtMost(call, PROGRESS_AFTER_MS));
      if (view.endedAt !== undefined) return view;
      void call.progress.follow({ run: view.id });
      return agent.run(view.id, call.waiting());
    });
    // An idempotency key may name another key's run, which this one could not follow as a task.
    const isOwn = (run: string): Promise<boolean> => agent.collect(run).then(Boolean, () => false);
    if (asked.kind === "run" && isTask(asked, call) && (await isOwn(asked.view.id)))
      return taskReply(asked.view);
    return this.#reply(asked, request.code);
  }

  /** The same call again, before the first has had its outcome, waits for the first. */
  async exposed(name: string, input: JsonObject, call: ReportedCall): Promise<ToolReply> {
    const { agent } = this.session;
    let asked = await this.#resume(call);
    let isRepeat = false;
    if (!asked) {
      const idempotencyKey = call.progress.isWanted ? randomUUID() : undefined;
      if (idempotencyKey) await call.progress.follow({ idempotencyKey });
      const wait = takesTasks(call) ? waitingAtMost(call, TASK_AFTER_MS) : call.waiting();
      const started = await agent.callExposed({ name, arguments: input }, { ...wait, idempotencyKey });
      if ("run" in started && started.run.endedAt !== undefined) return this.#exposedReply(started);
      isRepeat = "joined" in started;
      if ("joined" in started) void call.progress.follow({ run: started.joined });
      asked = await ("joined" in started
        ? this.#wait(started.joined, call)
        : this.elicitor.ask(started.run, call));
    }
    if (asked.kind === "input") return asked.result;
    if (isTask(asked, call)) return taskReply(asked.view);
    return this.#exposedReply(await agent.collect(asked.view.id), { note: asked.note, isRepeat });
  }

  async control(input: unknown, call: ReportedCall): Promise<ToolReply> {
    const { agent, settings } = this.session;
    const request = parseRequest(controlInput, input, "arguments");
    const { run } = request;
    switch (request.action) {
      case "wait":
        void call.progress.follow({ run });
        return this.#collected(await this.#wait(run, call));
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
        if (saved.version !== saved.currentVersion) {
          const { name, version, currentVersion, heldBack } = saved;
          const why = heldBack === undefined ? "" : `, because ${heldBack}`;
          const note = `This version is not current${why}. Calls run version ${currentVersion} until a person chooses it. To use it now, save it under another name.`;
          return jsonReply({ name, version, currentVersion, note });
        }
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
        if (request.action !== "fork") void call.progress.follow({ run });
        return this.#collected(await this.#follow(call, () => this.#steer(request, call)));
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
  async #follow(call: ReportedCall, act: () => Promise<RunView>): Promise<Elicited> {
    return (await this.#resume(call)) ?? this.elicitor.ask(await act(), call);
  }

  #resume(call: ReportedCall): Promise<Elicited | undefined> {
    const run = call.context.mcpReq.requestState<{ run: string }>()?.run;
    if (run !== undefined) void call.progress.follow({ run });
    return this.elicitor.resume(call);
  }

  /** Also waits while a person decides somewhere else, so that an agent never has to poll. */
  async #wait(run: string, call: ReportedCall): Promise<Elicited> {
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

  /** An agent that learns the outcome of an exposed call in this way means its next such call as a new one. */
  async #collected(asked: Elicited): Promise<ToolReply> {
    const ended = asked.kind === "run" && asked.view.endedAt !== undefined ? asked.view.id : undefined;
    // The run may be another key's.
    if (ended) await this.session.agent.collect(ended).catch(() => {});
    return this.#reply(asked);
  }

  #exposedReply(own: OwnRun, circumstances?: Circumstances): ToolReply {
    const reply = exposedReply(own, this.session.settings, circumstances);
    return this.server.projectCallToolResult(reply, own.exposed?.outputSchema);
  }

  #reply(asked: Elicited, code?: string): ToolReply {
    if (asked.kind === "input") return asked.result;
    return runReply(asked.view, this.session.settings, { code, note: asked.note });
  }
}
