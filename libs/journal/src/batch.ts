// A journal is stored as batches of events. Each names the hash of the one before, and the last one is signed.
import { createHash, hash } from "node:crypto";
import { JOURNAL_FORMAT, type RunEvent, runEvent, type RunStatus, runStatus } from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { isLarge, jsonSlices } from "@reprise/util/slicing";
import { z } from "zod";
import { type BatchSummary, batchSummary } from "./summary.ts";

export const seal = z.object({ publicKey: z.string(), signature: z.string() });
export type Seal = z.infer<typeof seal>;

const header = z.object({
  format: z.number().max(JOURNAL_FORMAT, "This journal has a newer format. Upgrade Reprise to read it."),
  /** Null in the first batch. */
  previous: z.string().nullable(),
  /** After this batch, so that a list of runs needs only each one's last. */
  status: runStatus,
  /** Format 1 has none. */
  summary: batchSummary.optional(),
  at: z.number(),
});

const batch = z.object({
  hash: z.string(),
  seal: seal.optional(),
  body: header.extend({ events: z.array(runEvent) }),
});
export type Batch = z.infer<typeof batch>;

const digest = (text: string): string => hash("sha256", text);

interface Printed {
  readonly body: string;
  readonly bodyHash: string;
}

function print(fields: object): Printed {
  const body = JSON.stringify(fields);
  return { body, bodyHash: digest(body) };
}

async function printInSlices(fields: object): Promise<Printed> {
  const hasher = createHash("sha256");
  let body = "";
  for await (const slice of jsonSlices(fields)) {
    hasher.update(slice);
    body += slice;
  }
  return { body, bodyHash: hasher.digest("hex") };
}

interface NewBatch {
  readonly previous: string | null;
  readonly status: RunStatus;
  readonly summary?: BatchSummary;
  readonly events: readonly RunEvent[];
  readonly sign?: ((hash: string) => Seal) | undefined;
}

export async function encodeBatch({ previous, status, summary, events, sign }: NewBatch): Promise<{
  text: string;
  hash: string;
}> {
  const at = events.at(-1)?.at ?? 0;
  const fields = { format: JOURNAL_FORMAT, previous, status, summary, at, events };
  const { body, bodyHash } = isLarge(events) ? await printInSlices(fields) : print(fields);
  const sealText = sign ? `"seal":${JSON.stringify(sign(bodyHash))},` : "";
  return { text: `{"hash":"${bodyHash}",${sealText}"body":${body}}`, hash: bodyHash };
}

export function decodeBatch(text: string): Batch {
  return batch.parse(parseJson(text));
}

/** The events come last and are not parsed. No string can hold their mark, since its quotes would be escaped. */
export function decodeHeader(text: string): z.infer<typeof header> {
  const end = text.indexOf(',"events":[');
  return header.parse((JSON.parse(end < 0 ? text : `${text.slice(0, end)}}}`) as { body: unknown }).body);
}

/** The hash that a stored batch should have. Parsing and printing JSON that we printed gives the same text. */
export function recomputeHash(text: string): string {
  return digest(JSON.stringify((parseJson(text) as { body: unknown }).body));
}
