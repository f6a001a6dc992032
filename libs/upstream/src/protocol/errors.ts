import type { CallResult } from "../call/call.ts";
import type { RpcError } from "./messages.ts";

// Outside the range that JSON-RPC reserves. Each marks an error that stands in for a reply.
export const OVERSIZE_CODE = -31_413;
export const UNREADABLE_CODE = -31_422;
export const LOST_CODE = -31_499;

/** No part of the request can have been acted on. */
export class NotSentError extends Error {
  override readonly name = "NotSentError";
}

/** The server answered a call with an HTTP status that is not success. */
export class HttpStatusError extends Error {
  override readonly name = "HttpStatusError";
  readonly status: number;
  readonly body: string;
  /** It asked for a pause. */
  readonly isBusy: boolean;
  readonly rpcError: RpcError | undefined;

  constructor(status: number, body: string, isBusy: boolean, rpcError: RpcError | undefined) {
    super(`HTTP ${status}${body ? `: ${body}` : ""}`);
    this.status = status;
    this.body = body;
    this.isBusy = isBusy;
    this.rpcError = rpcError;
  }
}

export class NoAnswerError extends Error {
  override readonly name = "NoAnswerError";
}

/** The request may have been acted on, and its outcome will not come. */
export class UnansweredError extends Error {
  override readonly name = "UnansweredError";
}

/** A reply came, and has no one meaning. */
export class UnreadableError extends Error {
  override readonly name = "UnreadableError";
}

export function unreadable(method: string, problem: string): string {
  return `Its reply to ${method} cannot be understood: ${problem}.`;
}

export class TooLargeError extends Error {
  override readonly name = "TooLargeError";
}

/** The server wants credentials that only a person can supply. */
export class CredentialsError extends Error {
  override readonly name: string = "CredentialsError";

  get result(): CallResult {
    return { kind: "error", message: this.message };
  }
}

export class SignInNeededError extends CredentialsError {
  override readonly name = "SignInNeededError";

  override get result(): CallResult {
    return { kind: "error", message: this.message, needsSignIn: true };
  }
}
