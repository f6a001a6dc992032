import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { writePrivateFile } from "../folder/private-files.ts";
import { type Call, type Card, cardFile, type Greeting, receiveLine, sendLine } from "./protocol.ts";

const CALL_TIMEOUT_MS = 10_000;

export interface Owner extends Pick<Greeting, "url" | "operatorKey" | "isBackground" | "setup"> {
  /** Whether no run is running and no request is being answered. */
  isQuiet(): Promise<boolean>;
  readonly leaving: AbortController;
}

/** The owner's side of the protocol. */
export class Reception {
  readonly #dataDir: string;
  readonly #owner: Owner;
  readonly #secrets = { token: randomUUID(), proof: randomUUID() };
  readonly #server = createServer((socket) => void this.#receive(socket).catch(() => socket.destroy()));
  readonly #sockets = new Set<Socket>();
  #lastVisitAt = Date.now();

  private constructor(dataDir: string, owner: Owner) {
    this.#dataDir = dataDir;
    this.#owner = owner;
  }

  static async open(dataDir: string, owner: Owner): Promise<Reception> {
    const reception = new Reception(dataDir, owner);
    await once(reception.#server.listen(0, "127.0.0.1"), "listening");
    const { port } = reception.#server.address() as AddressInfo;
    const card: Card = { pid: process.pid, port, ...reception.#secrets };
    writePrivateFile(cardFile(dataDir), JSON.stringify(card));
    return reception;
  }

  /** How long no client has been attached. */
  get emptyForMs(): number {
    return this.#sockets.size > 0 ? 0 : Date.now() - this.#lastVisitAt;
  }

  async #receive(socket: Socket): Promise<void> {
    this.#sockets.add(socket);
    socket.once("close", () => {
      this.#sockets.delete(socket);
      this.#lastVisitAt = Date.now();
    });
    const call = await receiveLine<Call>(socket, CALL_TIMEOUT_MS);
    if (call?.token !== this.#secrets.token) return void socket.destroy();
    const { url, operatorKey, isBackground, setup, leaving } = this.#owner;
    const leaves =
      isBackground &&
      (call.wish === "leave" || (call.wish === "leave_if_quiet" && (await this.#owner.isQuiet())));
    const isLeaving = leaves || leaving.signal.aborted;
    const { proof } = this.#secrets;
    sendLine(socket, { proof, pid: process.pid, url, operatorKey, isBackground, isLeaving, setup });
    if (leaves) leaving.abort();
  }

  close(): void {
    rmSync(cardFile(this.#dataDir), { force: true });
    this.#server.close();
    for (const socket of this.#sockets) socket.destroySoon();
  }
}
