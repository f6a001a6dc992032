/** No part of the request can have been acted on. */
export class NotSentError extends Error {
  override readonly name = "NotSentError";
}

/** The server answered a call with an HTTP status that is not success. */
export class HttpStatusError extends Error {
  override readonly name = "HttpStatusError";
  readonly status: number;
  readonly body: string;

  constructor(status: number, body: string) {
    super(`HTTP ${status}${body ? `: ${body}` : ""}`);
    this.status = status;
    this.body = body;
  }
}

export class NoAnswerError extends Error {
  override readonly name = "NoAnswerError";
}

export class TooLargeError extends Error {
  override readonly name = "TooLargeError";
}

/** The server wants credentials that only a person can supply. */
export class CredentialsError extends Error {
  override readonly name = "CredentialsError";
}

/** The error of this class, wherever the SDK has put it in the chain of causes. */
export function causeOf<Kind extends Error>(
  error: unknown,
  kind: abstract new (...args: never[]) => Kind,
): Kind | undefined {
  if (error instanceof kind) return error;
  return error instanceof Error ? causeOf(error.cause, kind) : undefined;
}

export function messageOf(error: unknown): string {
  // Failing to connect to a name with several addresses gives an AggregateError with no message.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
