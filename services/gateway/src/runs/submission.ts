import { createHash, randomBytes } from "node:crypto";
import {
  limitError,
  type Limits,
  RefusedError,
  type RunOptions,
  runOptions,
  type runRequest,
  type Source,
  type Submission,
} from "@reprise/contracts";
import { canonicalJson } from "@reprise/util/json";
import type { z } from "zod";

const RUN_ID_BYTES = 12;
/** A source over its limit is a failed run, like any other that cannot run, until it is too large to journal. */
const SOURCE_LIMITS_KEPT = 8;

export const DEFAULT_OPTIONS: RunOptions = runOptions.parse({});

export type ParsedRunRequest = z.output<typeof runRequest> & Pick<Submission, "conversation" | "exposedTool">;

const sha256 = (text: string): Buffer => createHash("sha256").update(text).digest();

/** Hexadecimal, so that an id never starts with a dash that a command line would take for a flag. */
export function runIdFor(tenant: string, idempotencyKey: string | undefined): string {
  const bytes =
    idempotencyKey === undefined ? randomBytes(RUN_ID_BYTES) : sha256(`${tenant}:${idempotencyKey}`);
  return bytes.toString("hex", 0, RUN_ID_BYTES);
}

export function isWholeRunId(text: string): boolean {
  return text.length === 2 * RUN_ID_BYTES && /^[0-9a-f]+$/.test(text);
}

function sourceOf({ code, tasks, capability }: ParsedRunRequest): Source {
  if (code !== undefined) return { kind: "code", code };
  if (tasks !== undefined) return { kind: "tasks", tasks };
  return capability === undefined ? { kind: "intent" } : { kind: "capability", name: capability };
}

function lowered(limits: Limits, { cpuMs = Infinity, memoryMb = Infinity }: RunOptions): Limits {
  return { ...limits, cpuMs: Math.min(limits.cpuMs, cpuMs), memoryMb: Math.min(limits.memoryMb, memoryMb) };
}

function tooLarge(key: keyof Limits, limits: Limits, what: string): RefusedError {
  return new RefusedError("too_large", limitError(key, limits[key], what).message);
}

export function checkValueSize(value: unknown, limits: Limits, what: string): void {
  if (Buffer.byteLength(JSON.stringify(value)) > limits.valueBytes) {
    throw tooLarge("valueBytes", limits, `${what} too large`);
  }
}

export function checkSourceSize(source: Source, limits: Limits): void {
  const bytes = Buffer.byteLength(source.kind === "code" ? source.code : JSON.stringify(source));
  if (bytes > limits.sourceBytes * SOURCE_LIMITS_KEPT) {
    throw tooLarge("sourceBytes", limits, `The source has ${bytes} bytes`);
  }
}

export function submissionOf(
  request: ParsedRunRequest,
  {
    run,
    by,
    at,
    limits,
    timeZone,
    modelTimeoutMs,
  }: Pick<Submission, "run" | "by" | "at" | "limits" | "timeZone" | "modelTimeoutMs">,
): Submission {
  const { args = {}, intent, continues, options = DEFAULT_OPTIONS } = request;
  const source = sourceOf(request);
  checkSourceSize(source, limits);
  checkValueSize(args, limits, "The arguments are");
  const requestDigest = sha256(canonicalJson({ source, args, intent, options, continues })).toString("hex");
  const { tenant } = by;
  return {
    tenant,
    run,
    at,
    by,
    source,
    args,
    intent,
    options,
    check: request.check,
    limits: lowered(limits, options),
    timeZone: options.timeZone ?? timeZone,
    modelTimeoutMs,
    requestDigest,
    continues,
    conversation: request.conversation,
    exposedTool: request.exposedTool,
  };
}
