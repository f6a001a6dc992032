import { appendFileSync, statfsSync, statSync, truncateSync } from "node:fs";
import { dirname } from "node:path";
import type { Room } from "@reprise/contracts";
import { codeOf } from "@reprise/util/errors";
import { LogFullError } from "../port/space.ts";
import { newPiece, PIECE_BYTES, type Volume } from "../space/volume.ts";
import type { Store } from "./store.ts";

const START_BYTES = 2 * PIECE_BYTES;
const NO_ROOM_CODES = new Set(["ENOSPC", "EDQUOT"]);

export function diskRoom(file: string): Room {
  const { bavail, blocks, bsize } = statfsSync(dirname(file));
  return { freeBytes: bavail * bsize, capacityBytes: blocks * bsize };
}

const reserveOf = (file: string): string => `${file}-reserve`;

/** A process writes a few small files as it starts. On a full disk they get part of the reserve. */
export function makeRoomToStart(file: string): void {
  const bytes = statSync(reserveOf(file), { throwIfNoEntry: false })?.size;
  if (bytes && diskRoom(file).freeBytes < START_BYTES)
    truncateSync(reserveOf(file), Math.max(bytes - START_BYTES, 0));
}

/** The disk that holds the SQLite file. The reserve is a file beside it. */
export class EmbeddedVolume implements Volume {
  readonly #store: Store;
  readonly #reserveFile: string;

  constructor(store: Store) {
    this.#store = store;
    this.#reserveFile = reserveOf(store.file);
  }

  /** A large file does not shrink when rows are deleted, but their pages are used again. */
  async measure(): Promise<Room> {
    const { freeBytes, capacityBytes } = diskRoom(this.#store.file);
    const unused = "SELECT freelist_count * page_size AS bytes FROM pragma_freelist_count, pragma_page_size";
    return { freeBytes: freeBytes + (this.#store.get<{ bytes: number }>(unused)?.bytes ?? 0), capacityBytes };
  }

  async countReserve(): Promise<number> {
    return this.#pieces();
  }

  async growReserve(): Promise<void> {
    const pieces = this.#pieces();
    try {
      appendFileSync(this.#reserveFile, newPiece(), { mode: 0o600 });
    } catch (error) {
      if (!NO_ROOM_CODES.has(codeOf(error) ?? "")) throw error;
      if (this.#bytes() > 0) truncateSync(this.#reserveFile, pieces * PIECE_BYTES);
      throw new LogFullError();
    }
  }

  async shrinkReserve(): Promise<boolean> {
    const pieces = this.#pieces();
    if (pieces > 0) truncateSync(this.#reserveFile, (pieces - 1) * PIECE_BYTES);
    return pieces > 0;
  }

  #pieces(): number {
    return Math.floor(this.#bytes() / PIECE_BYTES);
  }

  #bytes(): number {
    return statSync(this.#reserveFile, { throwIfNoEntry: false })?.size ?? 0;
  }
}
