// Each key's runs that failed lately with writes standing. One small record tells an ordinary write that it repeats none.
import { hash } from "node:crypto";
import type { Records } from "@reprise/bus";
import { type EarlierWrite, instant, runId, type Submission } from "@reprise/contracts";
import { canonicalJson } from "@reprise/util/json";
import { z } from "zod";
import { UUID } from "./fresh-values.ts";

const REMEMBERED_MS = 3_600_000;
const FAILURES_MAX = 200;
/** A run with more kinds of write than this is known by its tools alone. */
const FINGERPRINTS_MAX = 100;
const FINGERPRINT_CHARS = 8;

const failures = z.array(z.object({ run: runId, at: instant, fingerprints: z.array(z.string()) }));
export type Failure = z.infer<typeof failures>[number];

type Write = Pick<EarlierWrite, "tool" | "args" | "requestedArgs">;

const digest = (text: string): string => hash("sha256", text, "base64url").slice(0, FINGERPRINT_CHARS);

/** Ids and words with a digit are left out, so that a new time or random value gives the same fingerprint. */
function fingerprintOf({ tool, args, requestedArgs = args }: Write): string {
  const text = canonicalJson(requestedArgs).replace(UUID, "0");
  return digest(`${tool} ${text.replace(/\w+/g, (word) => (/\d/.test(word) ? "0" : word))}`);
}

/** Those of the failures that may have made this write. */
export function failuresWith(recent: readonly Failure[], write: Write): Failure[] {
  if (recent.length === 0) return [];
  const wanted = [fingerprintOf(write), digest(write.tool)];
  return recent.filter(({ fingerprints }) => wanted.some((it) => fingerprints.includes(it)));
}

const keyOf = (submitter: string): string => `failures.${submitter}`;

function stillRecent(text: string | undefined, now: number): Failure[] {
  return failures.parse(JSON.parse(text ?? "[]")).filter(({ at }) => now - at < REMEMBERED_MS);
}

/** Those of the submission's key, newest first. */
export async function recentFailures(
  records: Records,
  submission: Submission,
  now: number,
): Promise<Failure[]> {
  return stillRecent((await records.get(submission.tenant, keyOf(submission.by.id)))?.value, now);
}

/** It can be repeated. */
export async function noteFailure(
  records: Records,
  submission: Submission,
  writes: readonly Write[],
  now: number,
): Promise<void> {
  const { tenant, run } = submission;
  const exact = new Set(writes.map(fingerprintOf));
  const fingerprints =
    exact.size > FINGERPRINTS_MAX ? new Set(writes.map(({ tool }) => digest(tool))) : exact;
  for (;;) {
    const stored = await records.get(tenant, keyOf(submission.by.id));
    const others = stillRecent(stored?.value, now).filter((failure) => failure.run !== run);
    const all = [{ run, at: now, fingerprints: [...fingerprints] }, ...others].slice(0, FAILURES_MAX);
    const revision = await records.put(
      tenant,
      keyOf(submission.by.id),
      JSON.stringify(all),
      stored?.revision ?? 0,
    );
    if (revision !== undefined) return;
  }
}

/** A fingerprint is short, but it confirms a guess at a write's arguments. */
export async function forgetFailures(
  records: Records,
  tenant: string,
  submitter: string,
  runs: readonly string[],
): Promise<void> {
  for (;;) {
    const stored = await records.get(tenant, keyOf(submitter));
    if (!stored) return;
    const others = stillRecent(stored.value, Date.now()).filter(({ run }) => !runs.includes(run));
    if ((await records.put(tenant, keyOf(submitter), JSON.stringify(others), stored.revision)) !== undefined)
      return;
  }
}
