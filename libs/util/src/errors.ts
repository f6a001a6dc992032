// Reading whatever was thrown.

/** A system error's code, or a SQLSTATE. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.message) return error.message;
  // Failing to connect to a name with several addresses gives an AggregateError with no message.
  if (error instanceof AggregateError && error.errors.length > 0) return messageOf(error.errors[0]);
  return codeOf(error) ?? error.name;
}

/** For the errors of `fetch` and of database drivers, which keep the useful part in the cause. */
export function messageWithCauses(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause === undefined ? messageOf(error) : `${messageOf(error)} (${messageWithCauses(cause)})`;
}

/** The error of this class, wherever a library has put it in the chain of causes. */
export function causeOf<Kind extends Error>(
  error: unknown,
  kind: abstract new (...args: never[]) => Kind,
): Kind | undefined {
  if (error instanceof kind) return error;
  return error instanceof Error ? causeOf(error.cause, kind) : undefined;
}
