// A write that replaces something names the version that it was made from, so that it erases nobody's later change.
import { createHash } from "node:crypto";
import { RefusedError } from "@reprise/contracts";
import { canonicalJson } from "@reprise/util/json";
import type { Response } from "express";
import { z } from "zod";

const VERSION_CHARS = 16;
const ANY = "*";

export const ifMatch = z.object({ "if-match": z.string().optional() });
export const versionField = { version: z.string().optional() };

/** The versions that a request may be applied to. Absent if it names none. */
export type ExpectedVersions = readonly string[] | undefined;

/** By content, so every replica agrees on it, and what was stored without a version has one. */
export function versionOf(value: unknown): string {
  return createHash("sha256")
    .update(canonicalJson(value ?? null))
    .digest("hex")
    .slice(0, VERSION_CHARS);
}

/** The header wins over the body. A proxy that compresses marks an ETag as weak, which changes nothing here. */
export function expectedBy(headers: z.infer<typeof ifMatch>, inBody?: string): ExpectedVersions {
  const tags = headers["if-match"]?.split(",").map((tag) => tag.trim().replace(/^(?:W\/)?"(.*)"$/, "$1"));
  return tags ?? (inBody === undefined ? undefined : [inBody]);
}

interface Target {
  /** Starts a sentence. */
  readonly what: string;
  /** Each of them shows that the caller has seen it as it is now. */
  readonly versions: readonly string[];
  /** Whether the write would replace something that is set. */
  readonly replaces: boolean;
}

/** Call it while deciding on the event, so that the log's compare-and-set covers it. */
export function checkVersion(expected: ExpectedVersions, { what, versions, replaces }: Target): void {
  if (expected === undefined) {
    if (!replaces) return;
    throw new RefusedError(
      "version_required",
      `${what} is set already, and this would replace it. Read it, and send its version in If-Match or as "version" in the body. If-Match: * replaces whatever is there.`,
    );
  }
  if (expected.some((version) => version === ANY || versions.includes(version))) return;
  throw new RefusedError(
    "stale_version",
    `${what} has changed since you read it, so nothing was saved. Read it again, and make your change to that.`,
  );
}

export function setETag(response: Response, { version }: { readonly version?: string | undefined }): void {
  // The version covers only what can be written, so a match does not mean that the reply is the same.
  delete response.req.headers["if-none-match"];
  if (version !== undefined) response.set("etag", `"${version}"`);
}
