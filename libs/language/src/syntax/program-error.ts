import type { RunError } from "@reprise/contracts";

/** Ends an analysis: the program cannot run. */
export class ProgramError extends Error {
  override readonly name = "ProgramError";
  readonly error: RunError;
  /** In the text that the failing pass was given. The pipeline turns it into a line and a column. */
  readonly offset: number | undefined;

  constructor(error: RunError, offset?: number) {
    super(error.message);
    this.error = error;
    this.offset = offset;
  }
}

export function syntaxError(message: string, offset: number): ProgramError {
  return new ProgramError({ name: "SyntaxError", message }, offset);
}

/** Runs passes, and gives any refusal of theirs the fields that say where it arose. */
export function withErrorPosition<Result>(
  locate: (offset: number | undefined) => Partial<RunError>,
  passes: () => Result,
): Result {
  try {
    return passes();
  } catch (thrown) {
    if (!(thrown instanceof ProgramError)) throw thrown;
    throw new ProgramError({ ...thrown.error, ...locate(thrown.offset) });
  }
}

export function isStackOverflow(thrown: unknown): boolean {
  return thrown instanceof RangeError && thrown.message.includes("call stack");
}
