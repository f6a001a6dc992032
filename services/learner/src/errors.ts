/** With its cause, since `fetch` and the database drivers keep the useful part there. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const message = error.message || (codeOf(error) ?? error.name);
  return error.cause === undefined ? message : `${message} (${messageOf(error.cause)})`;
}

/** A SQLSTATE, or a system error's code. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}
