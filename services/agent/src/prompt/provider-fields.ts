// What a provider adds to the OpenAI format, such as `reasoning_content` or a thought signature. It is not read:
// DeepSeek, Gemini and others refuse the next turn unless it comes back as it was.
import type { JsonObject } from "@reprise/util/json";

type Fields = Readonly<Record<string, unknown>>;

/** What a prompt writes anew, and what only a reply may have. */
const MESSAGE_KEYS = ["role", "tool_calls", "function_call", "refusal", "annotations", "audio", "index"];
const CALL_KEYS = ["type", "index"];
const FUNCTION_KEYS = ["name", "arguments"];

function without(fields: Fields, keys: readonly string[]): JsonObject | undefined {
  const rest = Object.entries(fields).filter(
    ([key, value]) => !keys.includes(key) && (value ?? null) !== null,
  );
  return rest.length === 0 ? undefined : (Object.fromEntries(rest) as JsonObject);
}

/** Mistral puts its reasoning among the parts of `content`, which is then kept too. */
export function fieldsOfMessage({ content, ...fields }: Fields): JsonObject | undefined {
  const hasOtherParts = Array.isArray(content) && content.some((part: Fields) => part.text === undefined);
  return without({ ...fields, ...(hasOtherParts && { content }) }, MESSAGE_KEYS);
}

/** The call's id is among them, since signed reasoning can refer to it. */
export function fieldsOfCall(call: Fields & { readonly function: Fields }): JsonObject | undefined {
  return without({ ...call, function: without(call.function, FUNCTION_KEYS) }, CALL_KEYS);
}

/** The part that a server puts back into the model's context as text. A signature takes no room of that size. */
export function reasoningIn(fields: Fields | undefined): string {
  const { reasoning_content: content, reasoning, content: parts } = fields ?? {};
  if (Array.isArray(parts)) return JSON.stringify(parts);
  return [content, reasoning].find((text) => typeof text === "string") ?? "";
}
