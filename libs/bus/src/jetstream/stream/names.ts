// Every stream, subject and header that Reprise keeps in NATS. They are stored, so they never change.
import { hash } from "node:crypto";
import { checkName, checkSubject } from "../../port/limits.ts";
import type { Subject } from "../../port/port.ts";

export const FORMAT = "Reprise event log, format 1";

export const HEADERS = {
  /** Tells a write from every other, so that its own repeat is not taken for a rival. */
  write: "Reprise-Write",
  /** The sequences of the subject's messages before this one, newest first. A 0 ends the subject. */
  earlier: "Reprise-Earlier",
  /** Stands for a payload that is in a blob stream. */
  blob: "Reprise-Blob",
  /** A record's key, which its subject holds only as a digest: JSON, percent-encoded. */
  key: "Reprise-Key",
  /** The reply is the message of the responder's error. */
  fault: "Reprise-Fault",
} as const;

/** The server announces each stored message on its own subject with this in front. */
export const STORED_PREFIX = "stored.";

/** Stream names by the start of their subjects. */
export const LOG_STREAMS = {
  "run.journal": "REPRISE_JOURNAL",
  "run.index": "REPRISE_INDEX",
  control: "REPRISE_CONTROL",
  history: "REPRISE_HISTORY",
} as const;

export const BLOB_STREAM = "REPRISE_BLOBS";
export const RECORD_STREAM = "REPRISE_RECORDS";
export const TRANSIT_STREAM = "REPRISE_TRANSIT";
export const DUE_STREAM = "REPRISE_DUE";
export const RESERVE_STREAM = "REPRISE_RESERVE";
export const RESERVE_PREFIX = "reserve";

/** Any text as one subject token: percent-encoded, but with `=`, since `%` in a consumer's name breaks 2.9. */
export function token(text: string): string {
  const escape = (sign: string): string => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text)
    .replaceAll(/[.*!~'()]/g, escape)
    .replaceAll("%", "=");
}

export function tenantToken(tenant: string): string {
  checkName("tenant", tenant);
  return token(tenant);
}

/** The text of one of a subject's tokens; a negative index counts from the end. */
export function tokenAt(subject: string, index: number): string {
  const found = subject.split(".").at(index) ?? "";
  try {
    return decodeURIComponent(found.replaceAll("=", "%"));
  } catch {
    // Something other than Reprise published it.
    return found;
  }
}

export function subjectName(subject: Subject): string {
  checkSubject(subject);
  const { topic, tenant, key } = subject;
  return key === undefined ? `${topic}.${token(tenant)}` : `${topic}.${token(tenant)}.${token(key)}`;
}

export function digest(...parts: string[]): string {
  return hash("sha256", JSON.stringify(parts), "base64url");
}

export const WORK_STREAM_PREFIX = "REPRISE_WORK_";

export function workStreamName(topic: string): string {
  return WORK_STREAM_PREFIX + topic.toUpperCase().replaceAll(".", "_");
}

/** Sent on a wake subject, it says that the tenant has no work and will have none. */
export const TENANT_GONE = "gone";

/** Where publishers say that a tenant has work, for consumers that are not yet asking for it. */
export function wakeSubject(topic: string): string {
  return `wake.${topic}`;
}

/** Each NATS user has inboxes of its own, so that it can be kept from the replies to the others. */
export function inboxPrefix(user: string | undefined): string {
  return user ? `_INBOX.${token(user)}` : "_INBOX";
}
