import type { Json } from "@reprise/contracts";

/** What someone typed cannot be used. The message says why. */
export class InputError extends Error {
  override readonly name = "InputError";
}

export function parseNumber(text: string, what: string): number {
  const value = Number(text);
  const isChanged = /^-?\d+$/.test(text) && Number.isFinite(value) && BigInt(text) !== BigInt(value);
  if (isChanged || !Number.isFinite(value)) {
    throw new InputError(`${what}: ${text} cannot be sent exactly as a number.`);
  }
  return value;
}

/** Refuses a number that would be sent as another. */
export function parseJson(text: string, what: string): Json {
  const keepExact = (_key: string, value: unknown, context?: { source?: string }): unknown =>
    typeof value === "number" && context?.source && context.source !== String(value)
      ? parseNumber(context.source, what)
      : value;
  try {
    return JSON.parse(text, keepExact) as Json;
  } catch (error) {
    throw error instanceof SyntaxError
      ? new InputError(`${what}: this is not JSON. ${error.message}`)
      : error;
  }
}
