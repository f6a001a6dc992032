// One line for each message, so that a guest's JSON passes through the sandbox process without being parsed.
import type { Readable } from "node:stream";

export interface Frame<Kind extends string> {
  readonly kind: Kind;
  readonly guest: number;
  /** JSON text, which never holds a raw line feed. */
  readonly body: string;
}

export function encodeFrame<Kind extends string>({ kind, guest, body }: Frame<Kind>): string {
  return `${kind} ${guest} ${body}\n`;
}

function decodeFrame<Kind extends string>(line: string): Frame<Kind> {
  const kindEnd = line.indexOf(" ");
  const guestEnd = line.indexOf(" ", kindEnd + 1);
  return {
    kind: line.slice(0, kindEnd) as Kind,
    guest: Number(line.slice(kindEnd + 1, guestEnd)),
    body: line.slice(guestEnd + 1),
  };
}

/** Not `readline`, which also breaks lines at U+2028 and U+2029. JSON leaves those unescaped. */
export function readFrames<Kind extends string>(
  stream: Readable,
  receive: (frame: Frame<Kind>) => void,
): void {
  let unfinished = "";
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
      const line = unfinished + chunk.slice(start, end);
      unfinished = "";
      start = end + 1;
      receive(decodeFrame(line));
    }
    unfinished += chunk.slice(start);
  });
}
