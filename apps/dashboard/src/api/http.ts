import { pathProblem, type Problem } from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { keyFor, retireKey } from "./idempotency-keys.ts";
import { proofHeader } from "./session-proof.ts";

/** A request that failed. `code` is the problem's, or `unreachable` if no gateway answered. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly status: number;
  readonly code: string;
  readonly programError: Problem["error"];

  constructor({ status, code, detail, error }: Omit<Problem, "type" | "title">) {
    super(detail);
    this.status = status;
    this.code = code;
    this.programError = error;
  }
}

export interface RequestOptions {
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
  /** What an action is about, if its path does not say. A retry is a repeat of the latest action on it. */
  readonly subject?: string;
}

export const hasCode = (error: unknown, code: string): boolean =>
  error instanceof ApiError && error.code === code;

/** A template tag that keeps each value within its own segment of the path. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

function unreachable(status: number): ApiError {
  const detail = 'Reprise does not answer. Check that "reprise serve" is running.';
  return new ApiError({ status, code: "unreachable", detail });
}

async function errorOf(response: Response): Promise<ApiError> {
  const problem = (await response.json().catch(() => undefined)) as Partial<Problem> | undefined;
  // Anything but a problem document comes from a proxy in front of the gateway.
  return problem?.code && problem.detail ? new ApiError(problem as Problem) : unreachable(response.status);
}

/** The session goes with it. Throws `ApiError` unless the reply is a success. */
export async function send(method: string, target: string, options: RequestOptions = {}): Promise<Response> {
  const { query = {}, body, headers, signal } = options;
  const detail = pathProblem(target);
  if (detail) throw new ApiError({ status: 400, code: "invalid_request", detail });
  const url = new URL(target, location.origin);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const response = await fetch(url, {
    method,
    signal,
    headers: { accept: "application/json", "content-type": "application/json", ...proofHeader(), ...headers },
    body: body === undefined ? undefined : JSON.stringify(body),
  }).catch((error: unknown) => {
    throw signal?.aborted ? error : unreachable(0);
  });
  if (!response.ok) throw await errorOf(response);
  return response;
}

async function exchange<Reply>(method: string, target: string, options: RequestOptions): Promise<Reply> {
  const response = await send(method, target, options);
  const text = await response.text().catch((error: unknown) => {
    throw options.signal?.aborted ? error : unreachable(0);
  });
  return (response.status === 204 ? undefined : parseJson(text)) as Reply;
}

/** An action carries an idempotency key, so trying it again after a lost reply does not take it twice. */
export async function request<Reply>(
  method: string,
  target: string,
  options: RequestOptions = {},
): Promise<Reply> {
  if (method === "GET") return exchange(method, target, options);
  const { subject = target, query, body, headers } = options;
  const key = keyFor(subject, JSON.stringify([method, target, query, body]));
  try {
    const keyed = { ...options, headers: { "idempotency-key": key, ...headers } };
    const reply = await exchange<Reply>(method, target, keyed);
    retireKey(subject, key);
    return reply;
  } catch (error) {
    // Any other failure leaves it open whether an earlier attempt was taken.
    if (hasCode(error, "idempotency_conflict")) retireKey(subject, key);
    throw error;
  }
}

export function get<Reply>(target: string, options?: RequestOptions): Promise<Reply> {
  return request("GET", target, options);
}

export function post<Reply>(target: string, body: unknown, options?: RequestOptions): Promise<Reply> {
  return request("POST", target, { ...options, body });
}
