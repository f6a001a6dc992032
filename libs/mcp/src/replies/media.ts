import type { AudioContent, ImageContent } from "@modelcontextprotocol/server";
import { isJsonObject, type Json } from "@reprise/util/json";

const BLOCKS_MAX = 20;
/** Of all blocks together, in base64. A client on stdio drops the connection at 10 MiB. */
const DATA_CHARS_MAX = 8 * 1024 * 1024;
const MIME_TYPE = /^(image|audio)\/[\w.+-]{1,64}$/;

type MediaBlock = ImageContent | AudioContent;

function asMedia(value: Json): MediaBlock | undefined {
  if (!isJsonObject(value) || typeof value.data !== "string" || typeof value.mimeType !== "string")
    return undefined;
  const { type, mimeType } = value;
  if ((type !== "image" && type !== "audio") || MIME_TYPE.exec(mimeType)?.[1] !== type) return undefined;
  // Clients refuse a whole reply over one block that is not base64.
  const given = value.data.replace(/[\r\n]/g, "");
  const data = Buffer.from(given, "base64").toString("base64");
  return data !== "" && data === given.padEnd(data.length, "=") ? { type, data, mimeType } : undefined;
}

/** Looking is many times quicker than the copy that lifting makes. */
function mayHoldMedia(value: Json): boolean {
  if (Array.isArray(value)) return value.some(mayHoldMedia);
  if (!isJsonObject(value)) return false;
  if (typeof value.data === "string" && typeof value.mimeType === "string") return true;
  for (const key in value) if (mayHoldMedia(value[key]!)) return true;
  return false;
}

/** Takes the image and audio blocks out of a result, leaving a note in place of each one's data. */
export function liftMedia(result: Json): { rest: Json; blocks: MediaBlock[] } {
  const blocks: MediaBlock[] = [];
  let charsLeft = DATA_CHARS_MAX;

  function noteFor(block: MediaBlock): string {
    if (blocks.length === BLOCKS_MAX || block.data.length > charsLeft) {
      return `(${block.data.length} characters of base64, too much to attach)`;
    }
    charsLeft -= block.data.length;
    return `(attachment ${blocks.push(block)})`;
  }

  function lift(value: Json): Json {
    if (Array.isArray(value)) return value.map(lift);
    if (!isJsonObject(value)) return value;
    const block = asMedia(value);
    if (block) return { ...value, data: noteFor(block) };
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, lift(inner)]));
  }

  return { rest: mayHoldMedia(result) ? lift(result) : result, blocks };
}
