// The limits and policies that both adapters share.
import { RefusedError } from "@reprise/contracts";
import type { DueRun, Subject } from "./port.ts";

export const PAYLOAD_BYTES_MAX = 256 * 1024 * 1024;
export const RECORD_BYTES_MAX = 512 * 1024;
const NAME_BYTES_MAX = 128;
const BYTES_PER_CHAR_MAX = 3;
export const DUPLICATE_WINDOW_MS = 120_000;

const RETRY_FIRST_MS = 100;
const RETRY_MAX_MS = 5_000;

/** How long a message rests after its handler rejected on this attempt. */
export function retryDelayMs(attempt: number): number {
  return Math.min(RETRY_FIRST_MS * 2 ** (attempt - 1), RETRY_MAX_MS);
}

function checkSize(what: string, text: string, bytesMax: number): void {
  if (text.length * BYTES_PER_CHAR_MAX <= bytesMax) return;
  const bytes = Buffer.byteLength(text);
  if (bytes <= bytesMax) return;
  throw new RefusedError("too_large", `${what} has ${bytes} bytes; the event log's limit is ${bytesMax}.`);
}

export function checkPayload(payload: string): void {
  checkSize("The message", payload, PAYLOAD_BYTES_MAX);
}

export function checkRecord(value: string): void {
  checkSize("The record", value, RECORD_BYTES_MAX);
}

/** Tenants, keys and run ids may be any short text. */
export function checkName(what: string, name: string): void {
  if (name !== "" && name.isWellFormed() && Buffer.byteLength(name) <= NAME_BYTES_MAX) return;
  throw new RefusedError("invalid_request", `A ${what} must be text of 1 to ${NAME_BYTES_MAX} bytes.`);
}

export function checkSubject({ tenant, key }: Subject): void {
  checkName("tenant", tenant);
  if (key !== undefined) checkName("key", key);
}

export function checkDueRun({ tenant, run, dueAt }: DueRun): void {
  checkName("tenant", tenant);
  checkName("run id", run);
  if (!Number.isFinite(dueAt))
    throw new RefusedError("invalid_request", "A due time must be a finite number.");
}
