// `fetch` over node:http. The built-in one cannot say whether a failed request ever left, and gives up on a quiet
// stream after five minutes.
import { isUtf8 } from "node:buffer";
import { Agent as HttpAgent, type IncomingMessage, request as httpRequest } from "node:http";
import { Agent as HttpsAgent, request as httpsRequest } from "node:https";
import type { Socket } from "node:net";
import { messageOf } from "@reprise/util/errors";
import { NotSentError, TooLargeError, UnreadableError } from "../protocol/errors.ts";
import { LineSplitter } from "../protocol/line-splitter.ts";
import { type AddressGuard, NOT_PUBLIC } from "./address-guard.ts";

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

// Below the 5 s of common servers. A socket that the server closes as a write leaves puts that write in doubt.
const IDLE_SOCKET_MS = 4000;

const freedAt = new WeakMap<Socket, number>();

/** Also by the clock: after a stall of this thread, neither the idle timer nor the server's close has been seen yet. */
function isStillOpen(socket: Socket): boolean {
  const idleMs = performance.now() - (freedAt.get(socket) ?? Infinity);
  return socket.readable && socket.writable && idleMs < IDLE_SOCKET_MS;
}

/** Spares a body that has already arrived the copies and turns of a web stream. It is read as text or JSON only. */
class WholeResponse extends Response {
  readonly #body: Buffer;

  constructor(body: Buffer, init: ResponseInit) {
    super(null, init);
    this.#body = body;
  }

  override readonly text = async (): Promise<string> => {
    // Replacing bytes would hand a program text that it might write back. An error page is only ever quoted.
    if (this.ok && !isUtf8(this.#body)) throw new UnreadableError("Its reply is not valid UTF-8.");
    return this.#body.toString().replace(/^\uFEFF/, "");
  };
  override readonly json = async (): Promise<unknown> => JSON.parse(await this.text());
}

function eventStream(incoming: IncomingMessage, bytesMax: number): ReadableStream<Uint8Array> {
  const lines = new LineSplitter(bytesMax);
  async function* bounded(): AsyncGenerator<Uint8Array> {
    let eventChars = 0;
    for await (const chunk of incoming) {
      const whole = lines.push(chunk as Buffer);
      for (const line of whole) {
        eventChars = line.length <= 1 ? 0 : eventChars + line.length;
        if (eventChars > 2 * bytesMax) throw new TooLargeError("An event is too large.");
      }
      if (whole.length > 0) yield Buffer.from(`${whole.join("\n")}\n`);
    }
    yield Buffer.from(lines.push(Buffer.from("\n")).join());
  }
  return ReadableStream.from(bounded());
}

function wholeBody(incoming: IncomingMessage, bytesMax: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    incoming.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes <= bytesMax) return;
      reject(new TooLargeError("The reply is too large."));
      incoming.destroy();
    });
    incoming.on("end", () => resolve(Buffer.concat(chunks))).on("error", reject);
  });
}

async function responseOf(incoming: IncomingMessage, bytesMax: number): Promise<Response> {
  const { statusCode: status = 0, headersDistinct } = incoming;
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  const isStream =
    (status === 200 || status === 201) && /^text\/event-stream/i.test(incoming.headers["content-type"] ?? "");
  if (isStream) return new Response(eventStream(incoming, bytesMax), { status, headers });
  return new WholeResponse(await wholeBody(incoming, bytesMax), { status, headers });
}

interface HttpClientOptions {
  readonly messageBytesMax: number;
  /** Judges every connection, whoever named its address: the entry, a redirect or OAuth metadata. */
  readonly guard?: AddressGuard | undefined;
}

/** One server's connections. It follows no redirect and repeats no request. */
export class HttpClient {
  readonly #bytesMax: number;
  readonly #guard: AddressGuard | undefined;
  readonly #plain: HttpAgent;
  readonly #secure: HttpsAgent;

  constructor({ messageBytesMax, guard }: HttpClientOptions) {
    // A proxy would resolve the name itself, out of the guard's sight.
    const proxyEnv = process.env.NODE_USE_ENV_PROXY === "1" && !guard ? process.env : undefined;
    const lookup = guard?.lookup;
    const options = { keepAlive: true, timeout: IDLE_SOCKET_MS, proxyEnv, ...(lookup && { lookup }) };
    this.#bytesMax = messageBytesMax;
    this.#guard = guard;
    this.#plain = new HttpAgent(options);
    this.#secure = new HttpsAgent(options);
    for (const agent of [this.#plain, this.#secure]) {
      agent.prependListener("free", (socket: Socket) => freedAt.set(socket, performance.now()));
    }
  }

  /** Rejects with `NotSentError` only if no connection was ever made. */
  readonly fetch: Fetch = (address, init = {}) =>
    new Promise((resolve, reject) => {
      const { method = "GET", headers, body, signal } = init;
      const url = new URL(address);
      if (this.#guard?.refuses(url)) throw new NotSentError(`${url.host} cannot be reached: ${NOT_PUBLIC}.`);
      const isSecure = url.protocol === "https:";
      const given = Object.fromEntries(headers instanceof Headers ? headers : new Headers(headers));
      const request = (isSecure ? httpsRequest : httpRequest)(url, {
        method,
        headers: { "user-agent": "reprise", ...given },
        agent: isSecure ? this.#secure : this.#plain,
      });
      let isConnected = false;
      request.on("socket", (socket) => {
        if (socket.connecting)
          socket.once(isSecure ? "secureConnect" : "connect", () => (isConnected = true));
        else if (!request.reusedSocket || isStillOpen(socket)) isConnected = true;
        else {
          // The server may have closed this idle socket. Nothing has been written to it, so another is taken.
          resolve(this.fetch(address, init));
          request.destroy();
        }
      });
      const fail = (error: Error): void => {
        if (isConnected) reject(new Error(`The connection was lost: ${messageOf(error)}.`));
        else reject(new NotSentError(`${url.host} cannot be reached: ${messageOf(error)}.`));
      };
      const abort = (): void => {
        fail(new Error("The request was cancelled"));
        // Given an error, a socket that is on its way back to the pool would throw it with nobody listening.
        request.destroy();
      };
      signal?.addEventListener("abort", abort);
      request.on("close", () => signal?.removeEventListener("abort", abort));
      request.on("error", fail);
      request.on("response", (incoming) => responseOf(incoming, this.#bytesMax).then(resolve, reject));
      if (signal?.aborted) abort();
      else request.end(body === undefined || body === null ? undefined : String(body));
    });

  close(): void {
    this.#plain.destroy();
    this.#secure.destroy();
  }
}
