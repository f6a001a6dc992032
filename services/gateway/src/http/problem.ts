import { STATUS_CODES } from "node:http";
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from "@nestjs/common";
import { NoReplyError } from "@reprise/bus";
import { type Problem, type RefusalCode, RefusedError } from "@reprise/contracts";
import type { Logger } from "@reprise/logging";
import type { Response } from "express";

const STATUS: Record<RefusalCode, number> = {
  invalid_request: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  idempotency_conflict: 409,
  name_taken: 409,
  already_decided: 409,
  too_late: 409,
  not_finished: 409,
  too_large: 413,
  invalid_program: 422,
  invalid_answer: 422,
  invalid_command: 422,
  unavailable: 503,
};

/** All that a caller is told of a fault. */
export const FAULT = "Reprise failed. Its log has the cause.";

/** Nothing for a fault of Reprise's own. */
export function asRefusal(error: unknown): RefusedError | undefined {
  if (error instanceof RefusedError) return error;
  if (error instanceof NoReplyError) {
    return new RefusedError("unavailable", `${error.message} That service is starting, busy or down.`);
  }
  if (error instanceof HttpException && error.getStatus() < 500) {
    return new RefusedError(error.getStatus() === 404 ? "not_found" : "invalid_request", `${error.message}.`);
  }
  return undefined;
}

export function problemOf(refusal: RefusedError | undefined): Problem {
  const status = refusal ? STATUS[refusal.code] : 500;
  return {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "Error",
    status,
    code: refusal?.code ?? "internal",
    detail: refusal?.message ?? FAULT,
  };
}

/** Answers every error with an RFC 9457 problem document. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  readonly #logger: Logger;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  catch(error: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const refusal = asRefusal(error);
    const { method, path } = response.req;
    if (!refusal) this.#logger.error({ err: error, method, path }, "A request failed");
    // A stream that has begun can only be broken off, which tells the client that it is incomplete.
    if (response.headersSent) return void response.destroy();
    const problem = problemOf(refusal);
    if (problem.status === 401) response.set("www-authenticate", 'Bearer realm="reprise"');
    if (problem.status === 503) response.set("retry-after", "1");
    response.status(problem.status).type("application/problem+json").json(problem);
  }
}
