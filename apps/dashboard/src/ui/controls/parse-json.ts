import { type Json, parseJson as parseExactly } from "@reprise/util/json";

/** What someone typed cannot be used. The message says why. */
export class InputError extends Error {
  override readonly name = "InputError";
}

function parseNumber(text: string, what: string): Json {
  if (/^-?[1-9]\d*$/.test(text)) return parseExactly(text);
  const value = Number(text);
  if (!Number.isFinite(value)) throw new InputError(`${what}: ${text} cannot be sent exactly as a number.`);
  return value;
}

/** A long integer keeps its digits, and a number that is too large to be one is refused. */
export function parseJson(text: string, what: string): Json {
  const exactly = (_key: string, value: unknown, context?: { source?: string }): unknown =>
    typeof value === "number" && context?.source ? parseNumber(context.source, what) : value;
  try {
    return JSON.parse(text, exactly) as Json;
  } catch (error) {
    throw error instanceof SyntaxError
      ? new InputError(`${what}: this is not JSON. ${error.message}`)
      : error;
  }
}
