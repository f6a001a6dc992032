// Requests that the program has made, and the promises that wait for their answers.
import type { CallOutcome } from "@reprise/contracts";
import { dictionary, NativePromise, ownKeys, stringify } from "../core/intrinsics.ts";
import { post } from "../core/turn-report.ts";
import { errorFrom } from "../errors/errors.ts";
import { watch } from "../errors/rejections.ts";
import { type CapturedStack, captureStack } from "../errors/stacks.ts";
import { spend } from "../values/limits.ts";

/** The piece of code that makes a request: the program, a step, or a capability that one of them called. */
export interface RequestOrigin {
  readonly step: string | null;
  readonly within: string | null;
  readonly permissionSet: string | null;
  /** The logical node of its very next call. */
  node: string | null;
}

/** A call is to a tool or a capability. */
type RequestKind = "call" | "question";

export interface PendingRequest {
  readonly origin: RequestOrigin;
  readonly trace: CapturedStack;
  readonly kind: RequestKind;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

const open = dictionary<PendingRequest>();
let lastId = 0;

export function nextId(): string {
  return `${++lastId}`;
}

function field(key: string, value: string | null): string {
  return value === null ? "" : `,"${key}":${stringify(value)}`;
}

/** JSON fields, each with a comma before it. */
export function originFields({ step, within, permissionSet }: RequestOrigin): string {
  return field("step", step) + field("within", within) + field("permissionSet", permissionSet);
}

/** `describe` gives the request's own JSON fields. What it throws rejects the promise, and nothing is asked. */
export function request(origin: RequestOrigin, kind: RequestKind, describe: () => string): Promise<unknown> {
  const { node } = origin;
  origin.node = null;
  const trace = captureStack();
  const promise = new NativePromise((resolve, reject) => {
    const fields = describe() + field("node", node) + originFields(origin);
    spend("calls");
    const id = nextId();
    open[id] = { origin, trace, kind, resolve, reject };
    post("requests", `{"id":"${id}",${fields}}`);
  });
  return watch(promise, origin.step);
}

export function hasOpen(kind: RequestKind): boolean {
  const ids = ownKeys(open) as string[];
  for (let at = 0; at < ids.length; at++) if (open[ids[at]!]!.kind === kind) return true;
  return false;
}

/** A request is answered once. */
export function takeRequest(id: string): PendingRequest | undefined {
  const found = open[id];
  delete open[id];
  return found;
}

export function settle(id: string, outcome: CallOutcome): void {
  const answered = takeRequest(id);
  if (outcome.kind === "value") answered?.resolve(outcome.value);
  else answered?.reject(errorFrom(outcome.error, answered.trace));
}
