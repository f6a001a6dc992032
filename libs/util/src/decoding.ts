// Bytes become text in the encoding that a byte order mark names, or else UTF-8. Nothing is guessed or replaced.
import { TextDecoder } from "node:util";

const MARK_BYTES = 2;

/** Its message is a clause, for the caller to put after the name of what was read. */
export class NotTextError extends Error {
  override readonly name = "NotTextError";
}

function decoderFor([first, second]: Uint8Array): TextDecoder {
  const marked =
    first === 0xff && second === 0xfe ? "utf-16le" : first === 0xfe && second === 0xff && "utf-16be";
  return new TextDecoder(marked || "utf-8", { fatal: true });
}

function decode(decoder: TextDecoder, bytes: Uint8Array, stream: boolean): string {
  let text: string;
  try {
    text = decoder.decode(bytes, { stream });
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new NotTextError(
      `it holds bytes that are not valid ${decoder.encoding.toUpperCase()}. Save it as UTF-8`,
    );
  }
  // UTF-16 without a mark, and UTF-32, can decode without an error.
  if (text.includes("\0")) {
    throw new NotTextError(
      "it holds NUL bytes, so it is not text, or is UTF-32 or UTF-16 without a byte order mark. Save it as UTF-8",
    );
  }
  return text;
}

/** Every line of the result ends in `\n`. Throws a `NotTextError`. */
export function decodeText(bytes: Uint8Array): string {
  return decode(decoderFor(bytes), bytes, false)
    .replace(/^\uFEFF+/, "")
    .replace(/\r\n?/g, "\n");
}

/** For input too large to hold at once. Throws a `NotTextError`. */
export async function* decodeLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let undecoded: Uint8Array = new Uint8Array();
  let unfinished = "";
  for await (const chunk of chunks) {
    undecoded = Buffer.concat([undecoded, chunk]);
    // A pipe may deliver half of the mark.
    if (!decoder && undecoded.length < MARK_BYTES) continue;
    decoder ??= decoderFor(undecoded);
    const [first = "", ...rest] = decode(decoder, undecoded, true).split("\n");
    undecoded = new Uint8Array();
    const lines = [unfinished + first, ...rest];
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
  yield unfinished + decode(decoder ?? decoderFor(undecoded), undecoded, false);
}
