// What a failed request proves. A write may be repeated after `unsent`, so that needs certainty; the rest is `unknown`.
import { ProtocolError } from "@modelcontextprotocol/client";
import type { Json } from "@reprise/contracts";
import { messageOf } from "@reprise/errors";
import type { CallResult, TurnedAway } from "./call.ts";
import { tooLarge } from "./call-value.ts";
import { CredentialsError, HttpStatusError, NotSentError, TooLargeError } from "./errors.ts";
import { OVERSIZE_CODE } from "./transport/line-splitter.ts";

/** Statuses that reject the request itself. After any other, a proxy's 503 included, the tool may have run. */
const REJECTIONS = new Set([400, 402, 403, 404, 405, 406, 407, 410, 411, 413, 414, 415, 421, 422, 426, 431]);

/** Whether the server no longer knows the session. The specification says 404; many servers say 400. */
export function isSessionGone(error: unknown): boolean {
  if (!(error instanceof HttpStatusError)) return false;
  return error.status === 404 || (error.status === 400 && /session|not initiali[sz]ed/i.test(error.body));
}

function ofStatus({ status, message }: HttpStatusError): CallResult | TurnedAway {
  if (status === 401) return { kind: "turned_away", reason: message };
  if (status === 429) return { kind: "unsent", reason: message };
  return REJECTIONS.has(status) ? { kind: "error", message } : { kind: "unknown", reason: message };
}

function ofProtocolError({ code, message, data }: ProtocolError, valueBytes: number): CallResult {
  if (code === OVERSIZE_CODE) return tooLarge(valueBytes);
  // A server that is itself a proxy passes on its own SDK's time-outs and lost connections.
  if ((code === -32000 || code === -32001) && /timed? ?out|connection closed/i.test(message)) {
    return { kind: "unknown", reason: message };
  }
  return { kind: "error", message, ...(data !== undefined && { details: data as Json }) };
}

export function resultOfFailure(error: unknown, valueBytes: number): CallResult | TurnedAway {
  if (error instanceof NotSentError) return { kind: "unsent", reason: error.message };
  if (error instanceof CredentialsError) return { kind: "error", message: error.message };
  if (error instanceof TooLargeError) return tooLarge(valueBytes);
  if (error instanceof HttpStatusError) return ofStatus(error);
  if (error instanceof ProtocolError) return ofProtocolError(error, valueBytes);
  return { kind: "unknown", reason: messageOf(error) };
}
