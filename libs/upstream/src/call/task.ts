// Follows a call that the server runs as a task: in 2025-11-25, or under the tasks extension of 2026-07-28.
import { ProtocolError } from "@modelcontextprotocol/client";
import { messageOf } from "@reprise/util/errors";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { pause, within } from "@reprise/util/waiting";
import { TooLargeError, UnansweredError, unreadable, UnreadableError } from "../protocol/errors.ts";
import { isEmptyList, kindOf, membersOf } from "../protocol/members.ts";
import { rpcErrorOf } from "../protocol/messages.ts";
import { type FollowUps, pauseMsAfter } from "./follow-ups.ts";

const POLL_MIN_MS = 50;
const CANCEL_MS = 1000;
const MEMBERS = ["taskId", "status", "statusMessage", "pollInterval", "pollIntervalMs", "inputRequests"];

export const taskIn = (value: Json | undefined): JsonObject => membersOf(value, MEMBERS);

/** An error in asking after a task is not the tool's own, and does not show what became of the call. */
function lost(error: unknown): never {
  if (error instanceof TooLargeError || error instanceof UnreadableError) throw error;
  throw new UnansweredError(`Its task could not be followed to the end: ${messageOf(error)}`);
}

export class Task {
  readonly #followUps: FollowUps;
  readonly #id: Json;
  readonly #answered = new Set<string>();
  readonly #done = new AbortController();
  #fetching: Promise<JsonObject> | undefined;

  constructor(followUps: FollowUps, id: Json) {
    this.#followUps = followUps;
    this.#id = id;
  }

  /** Gives the tool's result. A task that is given up is cancelled. */
  async follow(created: JsonObject): Promise<JsonObject> {
    const { active, target } = this.#followUps;
    active.taskId = this.#id;
    let status: Json | undefined;
    try {
      const last = await this.#poll(created);
      status = last.status;
      return await this.#outcomeOf(last);
    } finally {
      this.#done.abort("The task is no longer awaited.");
      if (status !== "completed" && status !== "failed" && status !== "cancelled") {
        const cancelling = target.client.sendDetached("tasks/cancel", { taskId: this.#id }, target.timeoutMs);
        await within(cancelling, CANCEL_MS);
      }
    }
  }

  /** Gives the first state in which it is no longer under way. */
  async #poll(created: JsonObject): Promise<JsonObject> {
    const { active, target } = this.#followUps;
    for (let polls = 0, state = created; ; polls += 1) {
      const { status, pollIntervalMs = state.pollInterval } = state;
      if (status === "working" || status === "input_required") {
        // A server that says that it is at work is reporting progress.
        active.timeout.extend();
        if (status === "input_required") await this.#giveInput(state);
        const wantedMs = Math.max(Number(pollIntervalMs) || pauseMsAfter(polls), POLL_MIN_MS);
        await pause(Math.min(wantedMs, target.timeoutMs / 2), active.signal);
      } else if (polls > 0) return state;
      state = taskIn(await this.#ask("tasks/get").catch(lost));
    }
  }

  async #giveInput({ inputRequests }: JsonObject): Promise<void> {
    // The older revision puts a task's questions to whoever waits for its result.
    this.#fetchResult()?.catch(() => {});
    const requests = Object.entries(membersOf(inputRequests)).filter(([key]) => !this.#answered.has(key));
    if (requests.length === 0) return;
    for (const [key] of requests) this.#answered.add(key);
    await this.#ask("tasks/update", { inputResponses: await this.#followUps.answer(requests) }).catch(lost);
  }

  /** Gives nothing in 2026, where the result is part of the task's last state. */
  #fetchResult(): Promise<JsonObject> | undefined {
    return this.#followUps.target.client.isModern
      ? undefined
      : (this.#fetching ??= this.#ask("tasks/result"));
  }

  async #outcomeOf({ status, statusMessage, result, error }: JsonObject): Promise<JsonObject> {
    const said = typeof statusMessage === "string" && statusMessage !== "" ? `: ${statusMessage}` : ".";
    if (status === "cancelled") throw new UnansweredError(`The server cancelled its task${said}`);
    if (status === "completed") {
      const value = (await this.#fetchResult()?.catch(lost)) ?? result;
      if (isJsonObject(value)) return value;
      if (isEmptyList(value)) return {};
      const kind = value === undefined ? "missing" : kindOf(value);
      throw new UnreadableError(unreadable("tasks/get", `the task's result is ${kind}`));
    }
    if (status !== "failed") {
      const named = JSON.stringify(status) ?? "missing";
      throw new UnreadableError(unreadable("tasks/get", `the task's status is ${named}`));
    }
    const failure = await this.#fetchResult()?.catch((cause: unknown) => {
      if (!(cause instanceof ProtocolError)) return undefined;
      const message = said === "." ? cause.message : `The task failed${said} (${cause.message})`;
      throw new ProtocolError(cause.code, message, cause.data);
    });
    if (failure) return { ...failure, isError: true };
    const { code, message, data } = rpcErrorOf(error ?? `The task failed${said}`);
    throw new ProtocolError(code, message, data);
  }

  #ask(method: string, params: JsonObject = {}): Promise<JsonObject> {
    const signal = AbortSignal.any([this.#done.signal, this.#followUps.active.signal]);
    return this.#followUps.send(method, { taskId: this.#id, ...params }, { signal });
  }
}
