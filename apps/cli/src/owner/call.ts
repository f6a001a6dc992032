import { connect, type Socket } from "node:net";
import { readJsonFile } from "../folder/private-files.ts";
import { type Call, type Card, cardFile, type Greeting, receiveLine, sendLine } from "./protocol.ts";

const GREETING_TIMEOUT_MS = 10_000;

export interface Attachment {
  readonly owner: Greeting;
  /** Destroying it detaches. It is destroyed when the owner goes. */
  readonly socket: Socket;
}

/** Gives nothing if no owner answers: there is none, or it is starting or stopping. */
export async function callOwner(dataDir: string, wish: Call["wish"]): Promise<Attachment | undefined> {
  const card = readJsonFile<Card>(cardFile(dataDir));
  if (typeof card?.port !== "number") return undefined;
  const socket = connect(card.port, "127.0.0.1");
  sendLine(socket, { token: card.token, wish });
  const owner = await receiveLine<Greeting>(socket, GREETING_TIMEOUT_MS);
  if (owner?.proof === card.proof) return { owner, socket };
  socket.destroy();
  return undefined;
}

/** Calls without staying attached. */
export async function askOwner(dataDir: string, wish: Call["wish"]): Promise<Greeting | undefined> {
  const attachment = await callOwner(dataDir, wish);
  attachment?.socket.destroy();
  return attachment?.owner;
}

/** For a folder that stays locked while nobody answers. */
export function silentOwnerError(dataDir: string): Error {
  const pid = readJsonFile<Card>(cardFile(dataDir))?.pid;
  const holder = pid === undefined ? "A process" : `Process ${pid}`;
  return new Error(`${holder} holds ${dataDir} and does not answer. Killing it loses no run.`);
}
