import { STATUS_CODES } from "node:http";
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from "@nestjs/common";
import { NoReplyError } from "@reprise/bus";
import { type Problem, QuotaError, type RefusalCode, RefusedError } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";
import type { Response } from "express";
import { challengeOf } from "../access/challenge.ts";
import { NotJsonError } from "./json-body.ts";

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
  stale_version: 412,
  too_large: 413,
  invalid_program: 422,
  invalid_answer: 422,
  invalid_command: 422,
  version_required: 428,
  quota_exceeded: 429,
  unavailable: 503,
};

const RPC_PARSE_ERROR = -32_700;
const RPC_INVALID_REQUEST = -32_600;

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

function problemOf(refusal: RefusedError | undefined): Problem {
  const status = refusal ? STATUS[refusal.code] : 500;
  return {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "Error",
    status,
    code: refusal?.code ?? "internal",
    detail: refusal?.message ?? FAULT,
  };
}

/** An MCP client expects JSON-RPC's own error for a message that could not be read. */
function rpcErrorOf(refusal: RefusedError | undefined, path: string): object | undefined {
  const isUnread = refusal?.code === "invalid_request" || refusal?.code === "too_large";
  if (!isUnread || !/^\/mcp\/?$/.test(path)) return undefined;
  const code = refusal instanceof NotJsonError ? RPC_PARSE_ERROR : RPC_INVALID_REQUEST;
  return { jsonrpc: "2.0", id: null, error: { code, message: refusal.message } };
}

/** Answers every other error with an RFC 9457 problem document. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  readonly #context: ServiceContext;

  constructor(context: ServiceContext) {
    this.#context = context;
  }

  catch(error: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const refusal = asRefusal(error);
    const { method, path } = response.req;
    const { config, logger } = this.#context;
    if (!refusal) logger.error({ err: error, method, path }, "A request failed");
    // A stream that has begun can only be broken off, which tells the client that it is incomplete.
    if (response.headersSent) return void response.destroy();
    const problem = problemOf(refusal);
    const rpcError = rpcErrorOf(refusal, path);
    if (rpcError) return void response.status(problem.status).json(rpcError);
    if (problem.status === 401) response.set("www-authenticate", challengeOf(config, response.req));
    if (problem.status === 503) response.set("retry-after", "1");
    if (error instanceof QuotaError) response.set("retry-after", String(error.retryAfterSeconds));
    response.status(problem.status).type("application/problem+json").json(problem);
  }
}
