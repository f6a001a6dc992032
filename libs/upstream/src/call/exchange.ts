// One call from its first request to the tool's result, through any rounds of input or a task.
import type { ToolProgress } from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";
import { pause } from "@reprise/util/waiting";
import { UnansweredError, unreadable, UnreadableError } from "../protocol/errors.ts";
import { membersOf } from "../protocol/members.ts";
import { paramHeaders } from "../protocol/param-headers.ts";
import type { ActiveCall } from "./active-call.ts";
import { type CallTarget, FollowUps, pauseMsAfter } from "./follow-ups.ts";
import { Task, taskIn } from "./task.ts";

const QUESTION_ROUNDS_MAX = 32;
const MEMBERS = ["resultType", "inputRequests", "requestState"];

const malformed = (problem: string): Error => new UnreadableError(unreadable("tools/call", problem));

/** Only the older revisions need `asTask`: in 2026 the server decides. */
export async function exchange(target: CallTarget, active: ActiveCall, asTask: boolean): Promise<JsonObject> {
  const { client } = target;
  const { tool, args } = active.call;
  const method = tool.isMethod ? tool.name : "tools/call";
  const params = tool.isMethod
    ? args
    : { name: tool.name, arguments: args, ...(asTask && !client.isModern && { task: {} }) };
  const options = {
    signal: active.signal,
    onprogress: (progress: ToolProgress) => {
      active.timeout.extend();
      active.call.onProgress?.(progress);
    },
    ...(client.isModern && { headers: paramHeaders(tool.inputSchema, args) }),
  };
  let reply = await client.send(method, params, options);
  active.hasBegun = true;
  const followUps = new FollowUps(target, active);
  for (let questions = 0, pauses = 0; ;) {
    const { resultType, inputRequests, requestState, task, content } = membersOf(reply, MEMBERS);
    const created = taskIn(task ?? (resultType === "task" ? reply : undefined));
    if (created.taskId && (asTask || resultType === "task" || content === undefined))
      return new Task(followUps, created.taskId).follow(created);
    if (!resultType || resultType === "complete") return reply;
    if (resultType === "task") throw malformed("its task has no id");
    if (resultType !== "input_required") throw malformed(`its resultType is ${JSON.stringify(resultType)}`);

    const requests = Object.entries(membersOf(inputRequests));
    if (requests.length === 0) {
      if (requestState === undefined) throw malformed("it asks for input and does not say which");
      await pause(pauseMsAfter(pauses++), active.signal);
    } else if (++questions > QUESTION_ROUNDS_MAX) {
      throw new UnansweredError(`The server still wanted input after ${QUESTION_ROUNDS_MAX} rounds.`);
    }
    const continuation = {
      ...(requests.length > 0 && { inputResponses: await followUps.answer(requests) }),
      ...(requestState !== undefined && { requestState }),
    };
    reply = await followUps.send(method, { ...params, ...continuation }, options);
  }
}
