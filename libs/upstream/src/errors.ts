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
