// MCP's framing on stdio. The SDK's transport rounds long integers, and replaces bytes that are not UTF-8.
import type { Readable, Writable } from "node:stream";
import {
  type JSONRPCMessage,
  parseJSONRPCMessage,
  ProtocolErrorCode,
  type Transport,
} from "@modelcontextprotocol/server";
import { decodeText, NotTextError } from "@reprise/util/decoding";
import { parseJson } from "@reprise/util/json";

/** As large as the gateway's default `http.bodyBytes`. A longer message ends the connection. */
const MESSAGE_BYTES_MAX = 64 * 1024 * 1024;
const LINE_FEED = 0x0a;

export class LineTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  #unfinished: Buffer[] = [];
  #unfinishedBytes = 0;
  #isClosed = false;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {}

  async start(): Promise<void> {
    const close = (): void => void this.close();
    if (this.input.readableEnded || this.input.destroyed) setImmediate(close);
    this.input.on("data", this.#take).on("end", close).on("close", close).on("error", close);
    this.output.on("error", close);
  }

  send(message: object): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) return reject(new Error("The connection is closed."));
      this.output.write(`${JSON.stringify(message)}\n`, (error) => (error ? reject(error) : resolve()));
    });
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.input.off("data", this.#take).pause();
    this.onclose?.();
  }

  readonly #take = (chunk: Buffer): void => {
    let rest = chunk;
    while (rest.length > 0) {
      const end = rest.indexOf(LINE_FEED);
      const piece = end < 0 ? rest : rest.subarray(0, end + 1);
      rest = rest.subarray(piece.length);
      this.#unfinished.push(piece);
      this.#unfinishedBytes += piece.length;
      if (this.#unfinishedBytes > MESSAGE_BYTES_MAX) {
        this.#refuse(
          ProtocolErrorCode.InvalidRequest,
          `A message may have ${MESSAGE_BYTES_MAX} bytes at most.`,
        );
        return void this.close();
      }
      if (end < 0) return;
      this.#unfinishedBytes = 0;
      this.#deliver(Buffer.concat(this.#unfinished.splice(0)));
    }
  };

  #deliver(line: Buffer): void {
    let message: JSONRPCMessage;
    try {
      const text = decodeText(line);
      if (text.trim() === "") return;
      message = parseJSONRPCMessage(parseJson(text));
    } catch (error) {
      if (error instanceof NotTextError)
        return this.#refuse(ProtocolErrorCode.ParseError, `The message is not JSON: ${error.message}.`);
      return error instanceof SyntaxError
        ? this.#refuse(ProtocolErrorCode.ParseError, "The message is not JSON.")
        : this.#refuse(ProtocolErrorCode.InvalidRequest, "The message is not valid JSON-RPC.");
    }
    this.onmessage?.(message);
  }

  #refuse(code: ProtocolErrorCode, message: string): void {
    this.send({ jsonrpc: "2.0", id: null, error: { code, message } }).catch((error) => this.onerror?.(error));
  }
}
