import { STATUS_CODES } from "node:http";
import { type ArgumentsHost, Catch, type ExceptionFilter, Inject } from "@nestjs/common";
import {
  type Problem,
  ProgramRefusedError,
  QuotaError,
  type RefusalCode,
  RefusedError,
} from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { shared } from "@reprise/platform/nest";
import type { Response } from "express";
import { ProtectedResource } from "../access/protected-resource.ts";
import { NotJsonError } from "../routing/json-body.ts";
import { asRefusal, INTERNAL_ERROR } from "../routing/refusals.ts";
import { KeylessLimiter } from "./keyless-limiter.ts";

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
  already_continued: 409,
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

function problemOf(refusal: RefusedError | undefined): Problem {
  const status = refusal ? STATUS[refusal.code] : 500;
  return {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "Error",
    status,
    code: refusal?.code ?? "internal",
    detail: refusal?.message ?? INTERNAL_ERROR,
    error: refusal instanceof ProgramRefusedError ? refusal.error : undefined,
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
  constructor(
    @Inject(shared("logger")) private readonly logger: Logger,
    @Inject(ProtectedResource) private readonly resource: ProtectedResource,
    @Inject(KeylessLimiter) private readonly keyless: KeylessLimiter,
  ) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const cause = asRefusal(error);
    const isKeyless = cause?.code === "unauthenticated";
    const refusal = isKeyless ? this.keyless.refuse(response.req, cause) : cause;
    const { method, path } = response.req;
    if (!refusal) this.logger.error({ err: error, method, path }, "A request failed");
    // A stream that has begun can only be broken off, which tells the client that it is incomplete.
    if (response.headersSent) return void response.destroy();
    const problem = problemOf(refusal);
    const rpcError = rpcErrorOf(refusal, path);
    if (rpcError) return void response.status(problem.status).json(rpcError);
    if (isKeyless) response.set("www-authenticate", this.resource.challenge(response.req));
    if (problem.status === 503) response.set("retry-after", "1");
    if (refusal instanceof QuotaError) response.set("retry-after", String(refusal.retryAfterSeconds));
    response.status(problem.status).type("application/problem+json").json(problem);
  }
}
