import { randomBytes } from "node:crypto";
import type { Room, SpaceReport } from "@reprise/contracts";

const MIB = 1024 * 1024;

/** The reserve is filler that is deleted to make room for a removal, which must write before it can delete. */
export const RESERVE_PIECES = 16;
export const PIECE_BYTES: number = MIB / 4;

/** A share of the capacity, but no more than a fixed amount: a large disk that is nearly full still has room. */
const THRESHOLDS = {
  full: { share: 0.1, bytesMax: 512 * MIB },
  low: { share: 0.25, bytesMax: 4096 * MIB },
};

/** What an adapter knows of the place where it stores. */
export interface Volume {
  /** Nothing if the store does not say what it can hold. */
  measure(): Promise<Room | undefined>;
  /** How many pieces of the reserve it holds. */
  countReserve(): Promise<number>;
  /** Adds one piece, or throws `LogFullError`. */
  growReserve(): Promise<void>;
  /** Deletes one piece. False if there was none. */
  shrinkReserve(): Promise<boolean>;
}

/** Random, or a store that compresses would set nothing aside. */
export function newPiece(): Buffer {
  return randomBytes(PIECE_BYTES);
}

export function levelOf(room: Room | undefined): SpaceReport["level"] {
  if (!room) return "unknown";
  const isBelow = ({ share, bytesMax }: typeof THRESHOLDS.full): boolean =>
    room.freeBytes < Math.min(room.capacityBytes * share, bytesMax);
  if (isBelow(THRESHOLDS.full)) return "full";
  return isBelow(THRESHOLDS.low) ? "low" : "ok";
}
