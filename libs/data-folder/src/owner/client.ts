import { connect, type Socket } from "node:net";
import { readJsonFile } from "../folder/private-files.ts";
import {
  type OwnerRequest,
  type OwnerFile,
  ownerFilePath,
  type OwnerInfo,
  receiveLine,
  sendLine,
} from "./protocol.ts";

const REPLY_TIMEOUT_MS = 10_000;

export interface OwnerConnection {
  readonly owner: OwnerInfo;
  /** Destroying it detaches. It is destroyed when the owner goes. */
  readonly socket: Socket;
}

/** Gives nothing if no owner answers: there is none, or it is starting or stopping. */
export async function connectToOwner(
  dataDir: string,
  wish: OwnerRequest["wish"],
): Promise<OwnerConnection | undefined> {
  const file = readJsonFile<OwnerFile>(ownerFilePath(dataDir));
  if (typeof file?.port !== "number") return undefined;
  const socket = connect(file.port, "127.0.0.1");
  sendLine(socket, { token: file.token, wish });
  const owner = await receiveLine<OwnerInfo>(socket, REPLY_TIMEOUT_MS);
  if (owner?.proof === file.proof) return { owner, socket };
  socket.destroy();
  return undefined;
}

/** Calls without staying attached. */
export async function askOwner(dataDir: string, wish: OwnerRequest["wish"]): Promise<OwnerInfo | undefined> {
  const attachment = await connectToOwner(dataDir, wish);
  attachment?.socket.destroy();
  return attachment?.owner;
}

/** For a folder that stays locked while nobody answers. */
export function unresponsiveOwnerError(dataDir: string): Error {
  const pid = readJsonFile<OwnerFile>(ownerFilePath(dataDir))?.pid;
  const holder = pid === undefined ? "A process" : `Process ${pid}`;
  return new Error(`${holder} holds ${dataDir} and does not answer. Killing it loses no run.`);
}
