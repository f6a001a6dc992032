import type { Room } from "@reprise/contracts";
import { StorageType } from "nats";
import { newPiece, type Volume } from "../../space/volume.ts";
import { API_ERRORS, type Connection, isApiError } from "../client/connection.ts";
import type { ServerMonitor } from "../client/server-monitor.ts";
import { RESERVE_PREFIX } from "../stream/names.ts";
import type { Stream } from "../stream/stream.ts";

const PIECE_SUBJECT = `${RESERVE_PREFIX}.piece`;
/** A server's limit is looked for between 1 MiB and 1 PiB, to within about a thousandth. */
const LIMIT_EXPONENTS = { least: 20, most: 50, precision: 0.001 };

function roomOf(usedBytes: number, capacityBytes: number | undefined): Room[] {
  if (capacityBytes === undefined || capacityBytes <= 0) return [];
  return [{ freeBytes: Math.max(capacityBytes - usedBytes, 0), capacityBytes }];
}

/** The file store of the server, or the account's share of it. The reserve is a stream. */
export class JetStreamVolume implements Volume {
  readonly #connection: Connection;
  readonly #reserve: Stream;
  readonly #monitor: ServerMonitor;
  #serverLimit: Promise<number | undefined> | undefined;

  constructor(connection: Connection, reserve: Stream, monitor: ServerMonitor) {
    this.#connection = connection;
    this.#reserve = reserve;
    this.#monitor = monitor;
    // Changing the limit takes a restart.
    connection.onReconnect(() => (this.#serverLimit = undefined));
  }

  async measure(): Promise<Room | undefined> {
    const [{ storage, limits }, server] = await Promise.all([
      this.#connection.api((manager) => manager.getAccountInfo()),
      this.#monitor.read(),
    ]);
    const rooms = [
      ...roomOf(storage, limits.max_storage),
      ...(server ? roomOf(server.storage, server.config.max_storage) : roomOf(storage, await this.#limit())),
    ];
    return rooms.sort((a, b) => a.freeBytes - b.freeBytes)[0];
  }

  countReserve(): Promise<number> {
    return this.#reserve.size();
  }

  async growReserve(): Promise<void> {
    await this.#reserve.publish(PIECE_SUBJECT, newPiece());
  }

  async shrinkReserve(): Promise<boolean> {
    const piece = await this.#reserve.last(PIECE_SUBJECT);
    if (piece) await this.#reserve.remove(piece.sequence);
    return piece !== undefined;
  }

  #limit(): Promise<number | undefined> {
    this.#serverLimit ??= this.#findLimit().catch((error: unknown) => {
      this.#serverLimit = undefined;
      throw error;
    });
    return this.#serverLimit;
  }

  /** JetStream's API does not give `max_file_store`, but a server that is alone says whether a size would fit in it. */
  async #findLimit(): Promise<number | undefined> {
    let { least, most } = LIMIT_EXPONENTS;
    // Were the stream gone, asking would make one.
    await this.#reserve.size();
    if (await this.#wouldFit(2 ** most)) return undefined;
    while (most - least > LIMIT_EXPONENTS.precision) {
      const middle = (least + most) / 2;
      if (await this.#wouldFit(2 ** middle)) least = middle;
      else most = middle;
    }
    return Math.floor(2 ** least);
  }

  /** Asks for a stream whose name is taken, so nothing changes. A cluster objects to the name first, whatever the size. */
  async #wouldFit(bytes: number): Promise<boolean> {
    const config = {
      name: this.#reserve.name,
      subjects: [`${RESERVE_PREFIX}.>`],
      storage: StorageType.File,
      max_bytes: Math.floor(bytes),
    };
    try {
      await this.#connection.api(({ streams }) => streams.add(config));
      return true;
    } catch (error) {
      if (isApiError(error, API_ERRORS.insufficientStorage)) return false;
      if (isApiError(error, API_ERRORS.streamNameInUse)) return true;
      throw error;
    }
  }
}
