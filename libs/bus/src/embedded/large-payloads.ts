// A commit blocks the process, so a large payload is written, read and deleted in chunks. Its own row is left empty.
import { SLICE_CHARS, Slicer, slicesOf } from "@reprise/util/slicing";
import { textOf } from "../port/text.ts";
import type { Store } from "./store.ts";

const CHUNK_CHARS = 2 * SLICE_CHARS;

/** The column that ties a payload to its row. Deleting the row clears it. */
type Owner = "message" | "hand_off";
export type Attach = (owner: Owner, row: number) => void;
type Reader = Pick<Store, "get">;

function idOf(reader: Reader, owner: Owner, row: number): number | undefined {
  return reader.get<{ id: number }>(`SELECT id FROM large_payloads WHERE ${owner} = ?`, row)?.id;
}

/** Each is whole text, since no chunk ends inside a character. None if the row's payload is not large. */
function* chunksOf(reader: Reader, owner: Owner, row: number): Generator<string> {
  const id = idOf(reader, owner, row) ?? null;
  const sql = "SELECT id, bytes FROM chunks WHERE payload = ? AND id > ? ORDER BY id LIMIT 1";
  const after = (chunk: number) => reader.get<{ id: number; bytes: Uint8Array }>(sql, id, chunk);
  let bytes = 0;
  for (let chunk = after(0); chunk; chunk = after(chunk.id)) {
    bytes += chunk.bytes.length;
    yield textOf(chunk.bytes);
  }
  const ofOtherSize = "SELECT 1 FROM messages WHERE sequence = ? AND text_bytes <> ?";
  if (owner === "message" && reader.get(ofOtherSize, row, bytes))
    throw new Error(`The large value of message ${row} is missing or damaged.`);
}

/** For a caller that cannot wait. */
export function readAtOnce(reader: Reader, owner: Owner, row: number): string {
  return [...chunksOf(reader, owner, row)].join("");
}

export class LargePayloads {
  readonly #store: Store;
  /** They have no row yet, but are no orphans. */
  readonly #beingWritten = new Set<number>();
  #lastId: number;

  constructor(store: Store) {
    this.#store = store;
    this.#lastId = store.lastIdOf("large_payloads");
  }

  /** Stores the chunks, and then has `insert` write the row and attach them in one commit. If it does not, they go. */
  async write<Result>(
    payload: string,
    insert: (attach: Attach, bytes: number) => Promise<Result>,
  ): Promise<Result> {
    const store = this.#store;
    // Not the file's own numbering, since the id must be known as taken before anything can see its row.
    const id = ++this.#lastId;
    this.#beingWritten.add(id);
    try {
      await store.write(() => store.run("INSERT INTO large_payloads (id) VALUES (?)", id));
      const slicer = new Slicer();
      let bytes = 0;
      for (const slice of slicesOf(payload, CHUNK_CHARS)) {
        const chunk = Buffer.from(slice);
        bytes += chunk.length;
        await store.write(() => store.run("INSERT INTO chunks (payload, bytes) VALUES (?, ?)", id, chunk));
        await slicer.spend(slice.length);
      }
      const attach: Attach = (owner, row) =>
        store.run(`UPDATE large_payloads SET ${owner} = ? WHERE id = ?`, row, id);
      return await insert(attach, bytes);
    } finally {
      this.#beingWritten.delete(id);
      await this.tryRemoveOrphans();
    }
  }

  has(owner: Owner, row: number): boolean {
    return idOf(this.#store, owner, row) !== undefined;
  }

  /** Nothing if the row is deleted meanwhile. */
  async read(owner: Owner, row: number): Promise<string | undefined> {
    const slicer = new Slicer();
    const parts: string[] = [];
    for (const chunk of chunksOf(this.#store, owner, row)) {
      parts.push(chunk);
      await slicer.spend(chunk.length);
    }
    return this.has(owner, row) ? parts.join("") : undefined;
  }

  /** Deletes those whose row is gone, or was never written. */
  async removeOrphans(): Promise<void> {
    const store = this.#store;
    const orphans = store
      .all<{ id: number }>("SELECT id FROM large_payloads WHERE message IS NULL AND hand_off IS NULL")
      .filter(({ id }) => !this.#beingWritten.has(id));
    const oneChunk = "SELECT id FROM chunks WHERE payload = ? LIMIT 1";
    const slicer = new Slicer();
    for (const { id } of orphans) {
      while (store.get(oneChunk, id)) {
        await store.write(() => store.run(`DELETE FROM chunks WHERE id = (${oneChunk})`, id));
        await slicer.spend(CHUNK_CHARS);
      }
      await store.write(() => store.run("DELETE FROM large_payloads WHERE id = ?", id));
    }
  }

  /** The store reports a failed write, and the next removal takes what this one leaves. */
  tryRemoveOrphans(): Promise<void> {
    return this.removeOrphans().catch(() => {});
  }
}
