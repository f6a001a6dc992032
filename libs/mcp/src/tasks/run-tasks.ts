// The tasks extension. A task is a run, so it outlives this process, and any replica can answer for it.
import {
  ProtocolError,
  ProtocolErrorCode,
  inputRequired,
  inputResponse,
  type ServerContext,
} from "@modelcontextprotocol/server";
import {
  type DetailedTask,
  type InputResponses,
  type Task,
  TasksExtension,
  type TaskStore,
  type TaskToolResult,
} from "@modelcontextprotocol/server/ext/tasks";
import { changesSummary, type Decision, type OwnRun, RefusedError, type RunView } from "@reprise/contracts";
import {
  applyAnswer,
  capabilitiesOf,
  decisionForPerson,
  formFor,
  showsForms,
} from "../elicitation/elicitor.ts";
import { exposedReply } from "../replies/exposed-reply.ts";
import { runReply } from "../replies/run-reply.ts";
import type { Approver, McpSession } from "../session/session.ts";

const POLL_MS = 1000;
const CANCELLED = "The client cancelled its task.";

function taskOf({ id, createdAt }: RunView, updatedAt: number, statusMessage?: string) {
  return {
    taskId: id,
    statusMessage,
    createdAt: new Date(createdAt).toISOString(),
    lastUpdatedAt: new Date(updatedAt).toISOString(),
    ttlMs: null,
    pollIntervalMs: POLL_MS,
  };
}

/** The run is in the log already, so the task is stored before the client hears of it. */
export function taskReply(view: RunView): TaskToolResult {
  return { resultType: "task", ...taskOf(view, view.createdAt), status: "working", content: [] };
}

/** The gateway gives a run only to the key that started it. */
class RunTaskStore implements TaskStore {
  constructor(private readonly session: McpSession) {}

  create(): Promise<Task> {
    return Promise.reject(new Error("A task is made by submitting its run."));
  }

  async get(taskId: string): Promise<DetailedTask | undefined> {
    const own = await this.#find(taskId);
    if (!own) return undefined;
    const { run, exposed, activity, updatedAt, hasAskedAgent } = own;
    const { settings } = this.session;
    if (run.status === "aborted" && run.error?.message === CANCELLED)
      return { ...taskOf(run, updatedAt, run.changes && changesSummary(run.changes)), status: "cancelled" };
    // The agent hears nothing until the task is over, so a decision for it ends the task, and `control` goes on.
    if (run.endedAt !== undefined || hasAskedAgent) {
      const result = exposed ? exposedReply(own, settings) : runReply(run, settings);
      return { ...taskOf(run, updatedAt), status: "completed", result };
    }
    const toDecide = `Waiting for a person to decide, with: ${settings.formatCommand("watch", run.id)}`;
    return { ...taskOf(run, updatedAt, run.pending.length > 0 ? toDecide : activity), status: "working" };
  }

  /** The form for the person, by the id of its decision. It has no preview, so that every poll gives the same. */
  async inputRequestsOf(taskId: string): Promise<object | undefined> {
    const asked = await this.#openDecision(taskId);
    if (!asked) return undefined;
    const { request } = await formFor(asked.run, asked.decision, this.session.settings);
    return { [asked.decision.id]: inputRequired.elicit(request) };
  }

  async update(taskId: string, responses: InputResponses): Promise<boolean> {
    const asked = await this.#openDecision(taskId);
    if (!asked) return (await this.#find(taskId)) !== undefined;
    const { run, decision, approver } = asked;
    const response = inputResponse(responses, decision.id);
    if (response.kind !== "elicit") return true;
    const { offered } = await formFor(run, decision, this.session.settings);
    const problem = await applyAnswer(approver, { run: run.id, decision, offered }, response);
    if (problem !== undefined && response.action === "accept")
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, problem);
    return true;
  }

  async cancel(taskId: string): Promise<boolean> {
    const own = await this.#find(taskId);
    if (!own) return false;
    if (own.run.endedAt !== undefined || own.hasAskedAgent) return true;
    await this.session.agent
      .command(taskId, { type: "abort", reason: CANCELLED }, {})
      .catch(async (error) => {
        // It may have ended by itself meanwhile.
        const now = await this.#find(taskId);
        if (now?.run.endedAt === undefined && now?.run.endsAs === undefined) throw error;
      });
    return true;
  }

  async #openDecision(
    taskId: string,
  ): Promise<{ run: RunView; decision: Decision; approver: Approver } | undefined> {
    const run = (await this.#find(taskId))?.run;
    const decision = run && decisionForPerson(run);
    const approver = decision && (await this.session.approver());
    return run && decision && approver && { run, decision, approver };
  }

  async #find(taskId: string): Promise<OwnRun | undefined> {
    try {
      return await this.session.agent.collect(taskId, {});
    } catch (error) {
      if (error instanceof RefusedError && ["not_found", "invalid_request"].includes(error.code))
        return undefined;
      throw error;
    }
  }
}

export class RunTasks extends TasksExtension {
  readonly #store: RunTaskStore;

  constructor(session: McpSession) {
    const store = new RunTaskStore(session);
    super(store);
    this.#store = store;
  }

  /** A store is not told whether the client shows forms, so they are added here. */
  override setup(extension: Parameters<TasksExtension["setup"]>[0]): void {
    super.setup(extension);
    extension.use("tasks/get", async (request, context: ServerContext, next) => {
      const task = await next(request, context);
      const { taskId, status } = task as Task;
      const mayAsk = status === "working" && showsForms(capabilitiesOf(context));
      const inputRequests = mayAsk && (await this.#store.inputRequestsOf(taskId));
      return inputRequests ? { ...task, status: "input_required", inputRequests } : task;
    });
  }
}
