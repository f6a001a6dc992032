// What a failed request proves. A write may be repeated after `unsent`, so that needs certainty; the rest is `unknown`.
import { ProtocolError } from "@modelcontextprotocol/client";
import { messageOf } from "@reprise/util/errors";
import type { Json } from "@reprise/util/json";
import {
  CredentialsError,
  HttpStatusError,
  NotSentError,
  TooLargeError,
  UnreadableError,
} from "../protocol/errors.ts";
import { listOf, membersOf } from "../protocol/members.ts";
import type { RpcError } from "../protocol/messages.ts";
import { tooLarge } from "./call-value.ts";
import type { Attempt } from "./call.ts";

const URL_ELICITATION_REQUIRED = -32_042;

/** Statuses that reject the request itself. After any other, a proxy's 503 included, the tool may have run. */
const REJECTIONS = new Set([400, 402, 403, 404, 405, 406, 407, 410, 411, 413, 414, 415, 421, 422, 426, 431]);

/** Whether the server no longer knows the session. The specification says 404; many servers say 400. */
export function isSessionGone(error: unknown): boolean {
  if (!(error instanceof HttpStatusError)) return false;
  return error.status === 404 || (error.status === 400 && /session|not initiali[sz]ed/i.test(error.body));
}

function ofStatus({ status, message, isBusy, rpcError }: HttpStatusError): Attempt {
  if (status === 401) return { kind: "rejected", reason: message, isUnauthorized: true };
  // A proxy may add Retry-After to any 503, even one for a request that it had passed on. So only 429 is proof.
  if (isBusy) return { kind: status === 429 ? "unsent" : "unknown", reason: message, retry: "after_pause" };
  if (!REJECTIONS.has(status)) return { kind: "unknown", reason: message };
  if (rpcError?.code === URL_ELICITATION_REQUIRED) return ofRpcError(rpcError);
  return { kind: "error", message, ...(rpcError?.data !== undefined && { details: rpcError.data }) };
}

function ofRpcError({ code, message, data }: RpcError): Attempt {
  if (code === URL_ELICITATION_REQUIRED) {
    const pages = (listOf(membersOf(data).elicitations) ?? [data]).map((page) => membersOf(page));
    if (pages.some(({ url }) => url !== undefined)) return { kind: "url_elicitation", message, pages };
  }
  // A server that is itself a proxy passes on its own SDK's time-outs and lost connections.
  if ((code === -32000 || code === -32001) && /timed? ?out|connection closed/i.test(message)) {
    return { kind: "unknown", reason: message };
  }
  return { kind: "error", message, ...(data !== undefined && { details: data }) };
}

export function resultOfFailure(error: unknown, valueBytes: number): Attempt {
  if (error instanceof NotSentError) return { kind: "unsent", reason: error.message };
  if (error instanceof CredentialsError) return error.result;
  if (error instanceof TooLargeError) return tooLarge(valueBytes);
  if (error instanceof HttpStatusError) return ofStatus(error);
  if (error instanceof UnreadableError) return { kind: "unknown", reason: error.message, retry: "useless" };
  if (error instanceof ProtocolError)
    return ofRpcError({ code: error.code, message: error.message, data: error.data as Json });
  return { kind: "unknown", reason: messageOf(error) };
}
