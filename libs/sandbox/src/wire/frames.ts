// One line for each message, so that a guest's JSON passes through the sandbox process without being parsed.
import { constants } from "node:buffer";
import type { Readable } from "node:stream";

/** Room for a frame's kind and guest. */
const HEADER_CHARS_MAX = 32;
const BODY_CHARS_MAX = constants.MAX_STRING_LENGTH - HEADER_CHARS_MAX;
const HEADER = /^([a-z]{1,12}) (\d{1,15}) /;

export interface Frame<Kind extends string = string> {
  readonly kind: Kind;
  readonly guest: number;
  /** JSON text, which never holds a raw line feed. */
  readonly body: string;
}

interface FrameReceiver {
  /** Asked as a frame grows, so that one that is too long is never held whole. */
  bodyCharsMax?(): number;
  onFrame(frame: Frame): void;
  /** Nothing more is read after this. */
  onMalformed(problem: string): void;
}

/** A report is made inside its isolate, and so cannot be larger than that may be. */
export function reportCharsMax(memoryMb: number): number {
  return Math.min(memoryMb * 2 ** 20, BODY_CHARS_MAX);
}

export function encodeFrame<Kind extends string>({ kind, guest, body }: Frame<Kind>): string {
  return `${kind} ${guest} ${body}\n`;
}

/** Not `readline`, which also breaks lines at U+2028 and U+2029. JSON leaves those unescaped. */
export function readFrames(stream: Readable, receiver: FrameReceiver): void {
  let line = "";
  const refuse = (problem: string): void => {
    line = "";
    stream.destroy();
    receiver.onMalformed(problem);
  };
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    for (let start = 0; start < chunk.length && !stream.destroyed;) {
      const end = chunk.indexOf("\n", start);
      const piece = chunk.slice(start, end < 0 ? undefined : end);
      const charsMax = HEADER_CHARS_MAX + (receiver.bodyCharsMax?.() ?? BODY_CHARS_MAX);
      if (line.length + piece.length > charsMax) return refuse("A frame is too long.");
      line += piece;
      if (end < 0) return;
      const [header, kind, guest] = HEADER.exec(line) ?? [];
      if (!header || !kind) return refuse("A line is not a frame.");
      const body = line.slice(header.length);
      line = "";
      start = end + 1;
      receiver.onFrame({ kind, guest: Number(guest), body });
    }
  });
}
