import type { IncomingMessage } from "node:http";
import { RefusedError } from "@reprise/contracts";
import { decodeText } from "@reprise/util/decoding";
import { nestsDeeperThan, parseJson } from "@reprise/util/json";
import { giveWayIfLarge } from "@reprise/util/slicing";

/** What a request's own fields may add to the depth of a value inside it. */
const ENVELOPE_DEPTH = 8;

interface BodyLimits {
  readonly bodyBytes: number;
  readonly nestingDepth: number;
}

export class NotJsonError extends RefusedError {
  constructor(reason: string) {
    super("invalid_request", `The body is not JSON: ${reason}`);
  }
}

function readBytes(request: IncomingMessage, bytesMax: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const refuse = (): void => {
      // The rest is drained, not cut off, so that a client which is still sending gets to read the refusal.
      request.off("data", collect).resume();
      chunks.length = 0;
      reject(new RefusedError("too_large", `The request is too large (http.bodyBytes is ${bytesMax}).`));
    };
    const collect = (chunk: Buffer): void => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > bytesMax) refuse();
    };
    const giveUp = (): void => reject(new RefusedError("invalid_request", "The request was cut short."));
    if (request.destroyed) return giveUp();
    if (Number(request.headers["content-length"]) > bytesMax) return refuse();
    request.on("data", collect).on("error", giveUp);
    request.on("end", () => resolve(Buffer.concat(chunks)));
  });
}

function tooDeep({ nestingDepth }: BodyLimits): RefusedError {
  return new RefusedError(
    "too_large",
    `The request is nested too deeply (limits.nestingDepth is ${nestingDepth}).`,
  );
}

function parseBody(bytes: Buffer, limits: BodyLimits): unknown {
  try {
    const text = decodeText(bytes);
    return text.trim() === "" ? {} : parseJson(text);
  } catch (error) {
    // Keeping a long integer's digits takes a walk, which can overflow the stack.
    if (error instanceof RangeError) throw tooDeep(limits);
    // V8 quotes the text around the fault, which may be a secret.
    throw new NotJsonError((error as Error).message.replace(/, (\.{3})?".*$/s, ""));
  }
}

/** Reads the body as JSON whatever its Content-Type says, since `curl -d` calls everything a form. */
export async function readJsonBody(request: IncomingMessage, limits: BodyLimits): Promise<unknown> {
  const coding = request.headers["content-encoding"] ?? "identity";
  if (coding !== "identity") {
    throw new RefusedError("invalid_request", `Send the body as it is, not encoded with ${coding}.`);
  }
  const body = parseBody(await readBytes(request, limits.bodyBytes), limits);
  await giveWayIfLarge(body);
  if (nestsDeeperThan(body, limits.nestingDepth + ENVELOPE_DEPTH)) throw tooDeep(limits);
  return body;
}
