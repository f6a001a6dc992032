// The requests and questions that follow a call's first request.
import { ProtocolError, ProtocolErrorCode, type RequestOptions } from "@modelcontextprotocol/client";
import type { Json, JsonObject } from "@reprise/util/json";
import { pause } from "@reprise/util/waiting";
import {
  CredentialsError,
  HttpStatusError,
  NotSentError,
  TooLargeError,
  UnansweredError,
  UnreadableError,
} from "../protocol/errors.ts";
import { membersOf } from "../protocol/members.ts";
import { paramsOf } from "../protocol/messages.ts";
import type { Throttle } from "../throttle/throttle.ts";
import type { ActiveCall } from "./active-call.ts";
import type { UpstreamClient } from "./client.ts";
import { elicit } from "./elicitation.ts";

const PAUSE_FIRST_MS = 250;
const PAUSE_MAX_MS = 2000;
const NOT_OFFERED = "The server needs sampling or roots, which Reprise does not offer.";

export interface CallTarget {
  readonly name: string;
  readonly client: UpstreamClient;
  readonly throttle: Throttle;
  readonly timeoutMs: number;
}

export function pauseMsAfter(tries: number): number {
  return Math.min(PAUSE_FIRST_MS * 2 ** tries, PAUSE_MAX_MS);
}

/** Any request can go again if it was not read. One about a task repeats no work, so it can after any passing fault. */
function mayRepeat(method: string, error: unknown): boolean {
  const isAboutTask = method !== "tools/call";
  if (error instanceof NotSentError) return true;
  if (error instanceof HttpStatusError)
    return error.status === 401 || error.status === 429 || (isAboutTask && error.status >= 500);
  const isLasting = [ProtocolError, CredentialsError, TooLargeError, UnreadableError].some(
    (kind) => error instanceof kind,
  );
  return isAboutTask && !isLasting;
}

export class FollowUps {
  readonly target: CallTarget;
  readonly active: ActiveCall;

  constructor(target: CallTarget, active: ActiveCall) {
    this.target = target;
    this.active = active;
  }

  /** Waits out the server's pauses, and tries again where that is safe, until the call's time is up. */
  async send(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    const { throttle, client } = this.target;
    const { signal = this.active.signal } = options;
    const waiter = { deadline: Infinity, signal, check: () => this.active.timeout.extend() };
    for (let tries = 0; ; tries += 1) {
      if (!(await throttle.waitOut(waiter))) throw new UnansweredError(throttle.problem);
      try {
        return await client.send(method, params, { ...options, signal });
      } catch (error) {
        if (signal.aborted || !client.transport || !mayRepeat(method, error)) throw error;
        await pause(pauseMsAfter(tries), signal);
      }
    }
  }

  /** From the entries of `inputRequests` to `inputResponses`. */
  async answer(requests: readonly [string, Json][]): Promise<JsonObject> {
    const answers: [string, Json][] = [];
    for (const [key, request] of requests) {
      const { method, params } = membersOf(request);
      if (method !== "elicitation/create")
        throw new ProtocolError(ProtocolErrorCode.InternalError, NOT_OFFERED);
      answers.push([key, await elicit(this.target.name, paramsOf(method, params), [this.active])]);
    }
    return Object.fromEntries(answers);
  }
}
