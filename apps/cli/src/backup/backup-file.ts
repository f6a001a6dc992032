// A backup is gzipped JSON lines: a header, the log's entries, and an end that counts them.
import { createReadStream } from "node:fs";
import { pipeline, Readable } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import type { LogEntry, Subject } from "@reprise/bus";
import { decodeLines } from "@reprise/util/decoding";
import { UsageError } from "@reprise/util/usage-error";
import { z } from "zod";
import { fileError } from "../input/files.ts";

const BACKUP_FORMAT = 1;

/** A file of the data folder that holds a key. */
export const KEY_FILE = /^[a-z][a-z-]*\.key$/;

const versioned = z.object({ kind: z.literal("reprise.backup"), format: z.number() });
const header = versioned.extend({
  /** When reading began, in ISO 8601. */
  takenAt: z.string(),
  /** Of the Reprise that took it. */
  version: z.string(),
  keys: z.record(z.string().regex(KEY_FILE), z.string()),
});
export type BackupHeader = Omit<z.infer<typeof header>, "kind" | "format">;

const [tenant, key, payload] = [z.string(), z.string(), z.string()];
const topic = z.string() as z.ZodType<Subject["topic"]>;
const bodyLine = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("message"),
    subject: z.object({ topic, tenant, key: key.optional() }),
    payload,
  }),
  z.object({ kind: z.literal("record"), tenant, key, payload }),
  z.object({ kind: z.literal("hand_off"), tenant, topic: z.string(), payload }),
  z.object({ kind: z.literal("end"), entries: z.number() }),
]);

async function* linesOf(head: BackupHeader, entries: AsyncIterable<LogEntry>): AsyncGenerator<string> {
  yield `${JSON.stringify({ kind: "reprise.backup", format: BACKUP_FORMAT, ...head })}\n`;
  let count = 0;
  for await (const entry of entries) {
    count += 1;
    yield `${JSON.stringify(entry)}\n`;
  }
  yield `${JSON.stringify({ kind: "end", entries: count })}\n`;
}

export function encodeBackup(head: BackupHeader, entries: AsyncIterable<LogEntry>): Readable {
  // A failure destroys the last stream with its error, and so reaches the reader.
  return pipeline(Readable.from(linesOf(head, entries), { objectMode: false }), createGzip(), () => {});
}

async function* valuesIn(file: string): AsyncGenerator<unknown> {
  try {
    for await (const line of decodeLines(pipeline(createReadStream(file), createGunzip(), () => {}))) {
      if (line !== "") yield JSON.parse(line);
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw fileError("read", file, error);
    throw new UsageError(`${file} is damaged, cut short or not a backup: ${(error as Error).message}.`);
  }
}

function parseHeader(value: unknown, file: string): BackupHeader {
  const format = versioned.safeParse(value).data?.format ?? 0;
  if (format > BACKUP_FORMAT) {
    throw new UsageError(
      `${file} has format ${format}, and this Reprise reads ${BACKUP_FORMAT}. Upgrade it.`,
    );
  }
  const parsed = header.safeParse(value);
  if (!parsed.success) throw new UsageError(`${file} is not a Reprise backup.`);
  return parsed.data;
}

async function* entriesIn(values: AsyncIterable<unknown>, file: string): AsyncGenerator<LogEntry> {
  let count = 0;
  let promised: number | undefined;
  // Read to the very end, where gzip checks its sum.
  for await (const value of values) {
    const line = bodyLine.safeParse(value).data;
    if (!line || promised !== undefined) throw new UsageError(`${file} is damaged after entry ${count}.`);
    if (line.kind === "end") {
      promised = line.entries;
    } else {
      count += 1;
      yield line;
    }
  }
  if (promised !== count) throw new UsageError(`${file} is incomplete: it ends after ${count} entries.`);
}

/** Damage is found as the entries are read. */
export async function openBackup(file: string): Promise<BackupHeader & { entries: AsyncIterable<LogEntry> }> {
  const values = valuesIn(file);
  return { ...parseHeader((await values.next()).value, file), entries: entriesIn(values, file) };
}
