// `fetch` over node:http. The built-in one cannot say whether a failed request ever left, and gives up on a quiet
// stream after five minutes.
import { isUtf8 } from "node:buffer";
import { type IncomingMessage, request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { messageOf } from "@reprise/util/errors";
import { NotSentError, TooLargeError, UnreadableError } from "../protocol/errors.ts";
import { LineSplitter } from "../protocol/line-splitter.ts";
import type { AddressGuard } from "./address-guard.ts";
import { isStillOpen, type Route, Routes } from "./routes.ts";

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

const SHARED_STREAM_ALLOWANCE = 1.25;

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

/**
 * An event that is too large ends the stream. One that many requests share first skips on a little, since the event's
 * end may name the one request that has to fail.
 */
function eventStream(
  incoming: IncomingMessage,
  bytesMax: number,
  isShared: boolean,
): ReadableStream<Uint8Array> {
  const lines = new LineSplitter(bytesMax);
  const readBytesMax = isShared ? SHARED_STREAM_ALLOWANCE * bytesMax : bytesMax;
  async function* bounded(): AsyncGenerator<Uint8Array> {
    let eventBytes = 0;
    for await (const chunk of incoming) {
      const whole = lines.push(chunk as Buffer);
      for (const line of whole)
        eventBytes = line === "" || line === "\r" ? 0 : eventBytes + Buffer.byteLength(line) + 1;
      if (whole.length > 0) yield Buffer.from(`${whole.join("\n")}\n`);
      if (eventBytes + lines.unfinishedBytes > readBytesMax)
        throw new TooLargeError("An event is too large.");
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

async function responseOf(incoming: IncomingMessage, method: string, bytesMax: number): Promise<Response> {
  const { statusCode: status = 0, headersDistinct } = incoming;
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  const isStream =
    (status === 200 || status === 201) && /^text\/event-stream/i.test(incoming.headers["content-type"] ?? "");
  if (isStream) return new Response(eventStream(incoming, bytesMax, method === "GET"), { status, headers });
  return new WholeResponse(await wholeBody(incoming, bytesMax), { status, headers });
}

interface HttpClientOptions {
  readonly messageBytesMax: number;
  /** Judges every connection, whoever named its address: the entry, a redirect or OAuth metadata. */
  readonly guard?: AddressGuard | undefined;
}

/** Node quotes a proxy's whole address when a tunnel fails. */
function unreachable({ host }: URL, error: unknown): NotSentError {
  return new NotSentError(`${host} cannot be reached: ${messageOf(error).replace(/\/\/\S*@/, "//")}.`);
}

/** One server's connections. It follows no redirect and repeats no request. */
export class HttpClient {
  readonly #bytesMax: number;
  readonly #routes: Routes;

  constructor({ messageBytesMax, guard }: HttpClientOptions) {
    this.#bytesMax = messageBytesMax;
    this.#routes = new Routes(guard);
  }

  /** Rejects with `NotSentError` only if no connection was ever made. */
  readonly fetch: Fetch = async (address, init = {}) => {
    const url = new URL(address);
    const route = await this.#routes.to(url).catch((error: unknown) => {
      throw unreachable(url, error);
    });
    return this.#send(url, route, init);
  };

  close(): void {
    this.#routes.close();
  }

  #send(url: URL, route: Route, init: RequestInit): Promise<Response> {
    return new Promise((resolve, reject) => {
      const { method = "GET", headers, body, signal } = init;
      const isSecure = url.protocol === "https:";
      const given = Object.fromEntries(headers instanceof Headers ? headers : new Headers(headers));
      const request = (isSecure ? httpsRequest : httpRequest)(url, {
        ...route,
        method,
        headers: { host: url.host, "user-agent": "reprise", ...given },
      });
      let isConnected = false;
      request.on("socket", (socket) => {
        if (socket.connecting)
          socket.once(isSecure ? "secureConnect" : "connect", () => (isConnected = true));
        else if (!request.reusedSocket || isStillOpen(socket)) isConnected = true;
        else {
          // The server may have closed this idle socket. Nothing has been written to it, so another is taken.
          resolve(this.fetch(url, init));
          request.destroy();
        }
      });
      const fail = (error: Error): void => {
        if (isConnected) reject(new Error(`The connection was lost: ${messageOf(error)}.`));
        else reject(unreachable(url, error));
      };
      const abort = (): void => {
        fail(new Error("The request was cancelled"));
        // Given an error, a socket that is on its way back to the pool would throw it with nobody listening.
        request.destroy();
      };
      signal?.addEventListener("abort", abort);
      request.on("close", () => signal?.removeEventListener("abort", abort));
      request.on("error", fail);
      request.on("response", (incoming) =>
        responseOf(incoming, method, this.#bytesMax).then(resolve, reject),
      );
      if (signal?.aborted) abort();
      else request.end(body === undefined || body === null ? undefined : String(body));
    });
  }
}
