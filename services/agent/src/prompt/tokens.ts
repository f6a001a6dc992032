// A prompt's size in tokens, without the model's tokenizer: a high estimate to fit it, and a low one to notice a cut.
import type { ModelEntry } from "@reprise/config";
import type { ChatCompletionMessageParam as Message } from "openai/resources/chat/completions";
import { reasoningIn } from "./provider-fields.ts";

/** What Ollama gives a model unless it is told otherwise. */
const SELF_HOSTED_CONTEXT_TOKENS = 4096;
/** An entry that raises `contextChars` above its default says that the server has the room. */
const DEFAULT_CONTEXT_CHARS = 24_000;
const CHARS_PER_TOKEN_MAX = 3.5;
/** What a chat template puts round a message. */
const FRAME_TOKENS = 8;
const REPLY_SHARE = 0.25;
const REPLY_TOKENS_MAX = 4096;

/** About a token each. Digits and most other scripts take one for every character. */
const PIECE = /[A-Z]?[a-z]{1,4}|[!-/:-@[-`{-~]{1,2}|\s{2,8}|[^ ]/g;
/** Tokenizers split text at least here. */
const WORD = /\p{L}[\p{L}\p{M}]*|\p{N}{1,3}/gu;
/** A few of them do merge short words. */
const TOKENS_PER_WORD_MIN = 0.8;
/** No server's context is shorter. A low count for less is of something else, such as what was not in a cache. */
const CONTEXT_TOKENS_MIN = 2048;
/** A cut leaves at least the instructions and the tools. A lower count is a stand-in. */
const PROMPT_TOKENS_MIN = 200;

export const RAISE_CONTEXT =
  "Raise the context length on its server (for Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx), " +
  "and set this model's contextTokens to match.";

const countOf = (pattern: RegExp, text: string): number => text.match(pattern)?.length ?? 0;
const contentOf = ({ content }: Message): string => (typeof content === "string" ? content : "");

function textOf(message: Message, isCurrent: boolean): string {
  const calls = (message.role === "assistant" && message.tool_calls) || [];
  const asked = calls.map((call) => ("function" in call ? call.function.name + call.function.arguments : ""));
  return [contentOf(message), isCurrent ? reasoningIn({ ...message }) : "", ...asked].join(" ");
}

/** Chat templates leave out the reasoning from before the latest user message. */
export function estimateTokens(messages: readonly Message[], tools: readonly object[]): number {
  const lastAsked = messages.findLastIndex(({ role }) => role === "user");
  const texts = messages.map((message, index) => textOf(message, index > lastAsked));
  return [...texts, ...tools.map((tool) => JSON.stringify({ type: "function", function: tool }))]
    .map((text) => Math.max(countOf(PIECE, text), text.length / CHARS_PER_TOKEN_MAX))
    .reduce((sum, tokens) => sum + tokens + FRAME_TOKENS, 0);
}

/**
 * Hosted APIs refuse a prompt that is too long, but a server of one's own may drop its start in silence. So a plain
 * `http:` node is taken to have a small context, unless its entry says that it has more.
 */
function contextTokensOf({ url, contextChars, contextTokens }: ModelEntry): number | undefined {
  const mayBeSmall = new URL(url).protocol === "http:" && contextChars <= DEFAULT_CONTEXT_CHARS;
  return contextTokens ?? (mayBeSmall ? SELF_HOSTED_CONTEXT_TOKENS : undefined);
}

/** What a node's context has for the prompt, once the reply has its part. */
export function promptTokensMax(node: ModelEntry): number {
  const context = contextTokensOf(node) ?? Infinity;
  return context - Math.min(context * REPLY_SHARE, REPLY_TOKENS_MAX);
}

export function tooLongFor(node: ModelEntry): string {
  return `The message does not fit a context of ${contextTokensOf(node)} tokens. ${RAISE_CONTEXT}`;
}

/** Whether a server says that it read fewer tokens than the messages can have. */
export function wasCut(messages: readonly Message[], tokensRead: number): boolean {
  if (tokensRead < PROMPT_TOKENS_MIN || estimateTokens(messages, []) < CONTEXT_TOKENS_MIN) return false;
  return tokensRead < countOf(WORD, messages.map(contentOf).join(" ")) * TOKENS_PER_WORD_MIN;
}
