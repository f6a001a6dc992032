import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { writePrivateFile } from "../folder/private-files.ts";
import {
  type OwnerConfigStatus,
  type OwnerRequest,
  type OwnerFile,
  ownerFilePath,
  type OwnerInfo,
  receiveLine,
  sendLine,
} from "./protocol.ts";

const REQUEST_TIMEOUT_MS = 10_000;

export interface Owner extends Pick<OwnerInfo, "url" | "operatorKey" | "isBackground" | "setup"> {
  /** Whether no run is running and no request is being answered. */
  isIdle(): Promise<boolean>;
  /** Takes in the configuration as it is saved now, so that a command given just after a save meets it. */
  checkConfig(): Promise<OwnerConfigStatus>;
  readonly stopping: AbortController;
}

/** The owner's side of the protocol. */
export class OwnerServer {
  readonly #dataDir: string;
  readonly #owner: Owner;
  readonly #secrets = { token: randomUUID(), proof: randomUUID() };
  readonly #server = createServer((socket) => void this.#receive(socket).catch(() => socket.destroy()));
  readonly #sockets = new Set<Socket>();
  #lastUsedAt = Date.now();

  private constructor(dataDir: string, owner: Owner) {
    this.#dataDir = dataDir;
    this.#owner = owner;
  }

  static async open(dataDir: string, owner: Owner): Promise<OwnerServer> {
    const server = new OwnerServer(dataDir, owner);
    await once(server.#server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.#server.address() as AddressInfo;
    const file: OwnerFile = { pid: process.pid, port, ...server.#secrets };
    writePrivateFile(ownerFilePath(dataDir), JSON.stringify(file));
    return server;
  }

  /** How long no client has been attached. */
  get unusedForMs(): number {
    return this.#sockets.size > 0 ? 0 : Date.now() - this.#lastUsedAt;
  }

  async #receive(socket: Socket): Promise<void> {
    this.#sockets.add(socket);
    socket.once("close", () => {
      this.#sockets.delete(socket);
      this.#lastUsedAt = Date.now();
    });
    const call = await receiveLine<OwnerRequest>(socket, REQUEST_TIMEOUT_MS);
    if (call?.token !== this.#secrets.token) return void socket.destroy();
    const { url, operatorKey, isBackground, setup, stopping } = this.#owner;
    const config = call.wish === "attach" ? await this.#owner.checkConfig() : undefined;
    const leaves =
      isBackground &&
      (call.wish === "leave" || (call.wish === "leave_if_quiet" && (await this.#owner.isIdle())));
    const isLeaving = leaves || stopping.signal.aborted;
    const { proof } = this.#secrets;
    sendLine(socket, { proof, pid: process.pid, url, operatorKey, isBackground, isLeaving, setup, config });
    if (leaves) stopping.abort();
  }

  close(): void {
    rmSync(ownerFilePath(this.#dataDir), { force: true });
    this.#server.close();
    for (const socket of this.#sockets) socket.destroySoon();
  }
}
