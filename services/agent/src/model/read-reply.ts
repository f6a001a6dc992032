// From what a node sent to a turn: words, and calls that can be run or say why they cannot.
import { isJsonObject, type ModelCall, nestsDeeperThan } from "@reprise/contracts";
import { z } from "zod";
import { cut } from "../prompt/fit.ts";
import { CALL_EXAMPLE } from "../prompt/instructions.ts";
import type { ToolNames } from "../tools/names.ts";
import { parseExactly, splitCalls, type WrittenCall } from "./written-calls.ts";

const CALLS_PER_TURN_MAX = 16;
const ARGUMENT_DEPTH_MAX = 64;
const NAME_CHARS_MAX = 64;

const UNREADABLE =
  "The arguments are not a valid JSON object. Write them again, with any very long number in quotes.";
const MISSHAPEN = `The call cannot be read. Write it as JSON, as in ${CALL_EXAMPLE}.`;
const TOO_MANY = `None was run: make at most ${CALLS_PER_TURN_MAX} calls at once, or loop in execute.`;
const CUT_OFF = "Nothing was run: your reply was cut off for its length. Write a shorter one.";

const THINKING_OPENS = /<think(?:ing)?>|\[THINK\]/;
const THINKING_CLOSES = /<\/think(?:ing)?>|\[\/THINK\]/;

const completion = z.object({
  choices: z.tuple(
    [
      z.object({
        finish_reason: z.unknown().optional(),
        message: z.object({
          content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
          refusal: z.string().nullish(),
          tool_calls: z
            .array(z.object({ function: z.object({ name: z.string(), arguments: z.unknown().optional() }) }))
            .nullish(),
        }),
      }),
    ],
    z.unknown(),
  ),
});

export type Reading =
  | { readonly kind: "turn"; readonly text: string; readonly calls: ModelCall[]; readonly isCut?: true }
  | { readonly kind: "nonsense"; readonly reason: string };

/** Reasoning is neither the answer nor a call. It comes first: a later tag is part of what is said. */
function withoutThinking(text: string): string {
  const opening = text.search(THINKING_OPENS);
  const closing = THINKING_CLOSES.exec(text);
  const isOpened = opening >= 0 && text.slice(0, opening).trim() === "";
  if (!closing) return isOpened ? "" : text.trim();
  // The opening tag can be in the server's template. The closing one is then at the edge of a line.
  const after = text.slice(closing.index + closing[0].length);
  const isAtEdge = /^(?:\r?\n|$)/.test(after) || text[closing.index - 1] === "\n";
  const isOpenedByTemplate = isAtEdge && (opening < 0 || opening > closing.index);
  return (isOpened || isOpenedByTemplate ? after : text).trim();
}

/** Arguments that came as an object have been parsed already, so their digits can no longer be checked. */
function mayBeRounded(value: unknown): boolean {
  if (typeof value === "number") return /^-?\d+$/.test(String(value)) && !Number.isSafeInteger(value);
  return typeof value === "object" && value !== null && Object.values(value).some(mayBeRounded);
}

/** Broken JSON is never mended: a write would go ahead on a guess. */
function callOf({ name, args: written, isMisshapen }: WrittenCall, names: ToolNames): ModelCall {
  const tool = names.resolve(name);
  const faulty = (fault: string): ModelCall => ({ tool: tool ?? cut(name, NAME_CHARS_MAX), args: {}, fault });
  if (isMisshapen) return faulty(MISSHAPEN);
  if (tool === undefined) return faulty(`There is no such tool. Nearest: ${names.nearest(name).join(", ")}.`);
  const isText = typeof written === "string";
  const parsed = isText ? parseExactly(written.trim() || "{}") : (written ?? null);
  const args = parsed === null ? {} : parsed;
  if (!isJsonObject(args) || nestsDeeperThan(args, ARGUMENT_DEPTH_MAX)) return faulty(UNREADABLE);
  return !isText && mayBeRounded(args) ? faulty(UNREADABLE) : { tool, args };
}

/** Some servers close the JSON of a call that was cut off, so none of a cut reply can be trusted. */
function callsOf(asked: readonly WrittenCall[], names: ToolNames, isCut: boolean): ModelCall[] {
  if (!isCut && asked.length <= CALLS_PER_TURN_MAX) return asked.map((call) => callOf(call, names));
  return asked.slice(0, 1).map((call) => ({ ...callOf(call, names), fault: isCut ? CUT_OFF : TOO_MANY }));
}

export function readReply(body: unknown, names: ToolNames, mayCall: boolean): Reading {
  const parsed = completion.safeParse(body);
  if (!parsed.success) return { kind: "nonsense", reason: "Its reply is not a chat completion." };
  const [{ message, finish_reason: ending }] = parsed.data.choices;
  const { content, refusal, tool_calls: native } = message;
  const said = Array.isArray(content) ? content.map(({ text = "" }) => text).join("") : content;
  const { calls: written, words: text } = splitCalls(withoutThinking(said || refusal || ""), names);
  const asked = native?.length
    ? native.map(({ function: call }) => ({ name: call.name, args: call.arguments }))
    : written;
  const isCut = ending === "length";
  const calls = mayCall ? callsOf(asked, names, isCut) : [];
  if (text !== "" || calls.length > 0) return { kind: "turn", text, calls, ...(isCut && { isCut }) };
  if (asked.length > 0) return { kind: "nonsense", reason: "It called a tool instead of answering." };
  const reason = isCut ? "It reached its limit of tokens before it said anything." : "Its reply is empty.";
  return { kind: "nonsense", reason };
}
