/** Outside the range that JSON-RPC reserves. Marks the stand-in for a reply that was too large to keep. */
export const OVERSIZE_CODE = -31_413;

const NEWLINE = 0x0a;
const EDGE_BYTES = 256;
// A reply has three members, so its id is first, last, or next to "jsonrpc" at one end.
const ID_AT_START = /^(?:data:)?\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)/;
const ID_AT_END = /[^\\]"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/;
const IS_REPLY = /^[^[{]*\{[^[{]*"(?:result|error)"\s*:/;

function standIn(head: string, tail: string): string {
  const id = (ID_AT_START.exec(head) ?? ID_AT_END.exec(tail))?.[1];
  if (id === undefined || !IS_REPLY.test(head)) return "";
  const error = { code: OVERSIZE_CODE, message: "The reply is too large." };
  return (
    (head.startsWith("data:") ? "data: " : "") + JSON.stringify({ jsonrpc: "2.0", id: Number(id), error })
  );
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
