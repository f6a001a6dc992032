import { z } from "zod";
import type { RunError } from "./outcome.ts";

export const refusalCode = z.enum([
  "invalid_request",
  "unauthenticated",
  "forbidden",
  "not_found",
  "too_large",
  "idempotency_conflict",
  "name_taken",
  "stale_version",
  "version_required",
  "invalid_program",
  "invalid_answer",
  "already_decided",
  "invalid_command",
  "too_late",
  "not_finished",
  "already_continued",
  "quota_exceeded",
  "unavailable",
]);
export type RefusalCode = z.infer<typeof refusalCode>;

/** A request that Reprise understood and will not carry out. The message names the cause and the remedy. */
export const refusal = z.object({ code: refusalCode, message: z.string() });
export type Refusal = z.infer<typeof refusal>;

/** Carries a refusal up the stack, and across the bus, to the edge that words it for HTTP, MCP or a terminal. */
export class RefusedError extends Error {
  override readonly name = "RefusedError";
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
  }
}

export class ProgramRefusedError extends RefusedError {
  readonly error: RunError;

  constructor(error: RunError) {
    const { name, message, line, column = 1, task } = error;
    const within = task === undefined ? "" : " of a task";
    super(
      "invalid_program",
      `${name}${line === undefined ? "" : ` at line ${line}, column ${column}${within}`}: ${message}`,
    );
    this.error = error;
  }
}

/** The same words whether the run is another tenant's or nobody's. */
export function noSuchRun(run: string): RefusedError {
  return new RefusedError("not_found", `There is no run ${JSON.stringify(run)}.`);
}
