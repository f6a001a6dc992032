// An erased run's journal is one message, which says who erased it and keeps the run from being opened again.
import { ErasedRunError, type Erasure, erasure, JOURNAL_FORMAT, type RunStatus } from "@reprise/contracts";
import { z } from "zod";

const START = '{"erasure":';

const tombstone = z.object({ erasure });

/** It has a batch's header, so that whatever reads only headers sees a run that has ended. */
export function encodeTombstone(record: Erasure, status: RunStatus): string {
  const body = { format: JOURNAL_FORMAT, previous: "", status, at: record.erasedAt };
  return JSON.stringify({ erasure: record, body });
}

/** Nothing for a batch. */
export function erasureIn(payload = ""): Erasure | undefined {
  return payload.startsWith(START) ? tombstone.parse(JSON.parse(payload)).erasure : undefined;
}

export function checkNotErased(payload: string | undefined): void {
  const record = erasureIn(payload);
  if (record) throw new ErasedRunError(record);
}

/** For `catch`, where an erased run is as good as none. */
export function unlessErased(error: unknown): undefined {
  if (!(error instanceof ErasedRunError)) throw error;
}
