import { OVERSIZE_CODE } from "./errors.ts";

export const EDGE_BYTES = 256;

const NEWLINE = 0x0a;
// A reply's id comes before or after its one large member, among a few short ones.
const SHORT = String.raw`"\w+"\s*:\s*(?:"[^"\\]*"|null)`;
const ID = String.raw`"id"\s*:\s*"?(\d+)(?:\.0+)?"?`;
const ID_AT_START = new RegExp(String.raw`^(?:data:)?[\s[]*\{\s*(?:${SHORT}\s*,\s*)*${ID}`);
const ID_AT_END = new RegExp(String.raw`[^\\]${ID}\s*(?:,\s*${SHORT}\s*)*\}[\s\]]*$`);
const IS_REPLY = /^(?:data:)?[\s[]*\{[^[{]*"(?:result|error)"\s*:/;

/** Finds the id of a reply that cannot be parsed, from its two ends. */
export function replyIdIn(head: string, tail: string): number | undefined {
  const id = (ID_AT_START.exec(head) ?? ID_AT_END.exec(tail))?.[1];
  return id === undefined || !IS_REPLY.test(head) ? undefined : Number(id);
}

function standIn(head: string, tail: string): string {
  const id = replyIdIn(head, tail);
  if (id === undefined) return "";
  const error = { code: OVERSIZE_CODE, message: "The reply is too large." };
  return (head.startsWith("data:") ? "data: " : "") + JSON.stringify({ jsonrpc: "2.0", id, error });
}

/**
 * Splits a stream of JSON-RPC messages, plain or as server-sent events, into lines in linear time. A line over the
 * limit is not kept. An error reply with its id takes its place, so that one call fails and the connection lives.
 */
export class LineSplitter {
  readonly #lineBytesMax: number;
  #parts: Buffer[] = [];
  #bytes = 0;
  #oversizeHead: string | undefined;

  constructor(lineBytesMax: number) {
    this.#lineBytesMax = lineBytesMax;
  }

  /** Of the line that has not ended yet, kept or not. */
  get unfinishedBytes(): number {
    return this.#bytes;
  }

  push(chunk: Buffer): string[] {
    const lines: string[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.#keep(chunk.subarray(start, end));
      lines.push(this.#takeLine());
      start = end + 1;
    }
    if (start < chunk.length) this.#keep(chunk.subarray(start));
    return lines;
  }

  #keep(part: Buffer): void {
    this.#parts.push(part);
    this.#bytes += part.length;
    if (this.#bytes <= this.#lineBytesMax) return;
    const kept = Buffer.concat(this.#parts);
    this.#oversizeHead ??= kept.subarray(0, EDGE_BYTES).toString();
    this.#parts = [Buffer.from(kept.subarray(-EDGE_BYTES))];
  }

  #takeLine(): string {
    const text = Buffer.concat(this.#parts).toString();
    const line = this.#oversizeHead === undefined ? text : standIn(this.#oversizeHead, text);
    this.#parts = [];
    this.#bytes = 0;
    this.#oversizeHead = undefined;
    return line;
  }
}
