// From what a node sent to a turn: words, and calls that can be run or say why they cannot.
import type { ModelCall } from "@reprise/contracts";
import { isJsonObject, type JsonObject, nestsDeeperThan, tryParseJson } from "@reprise/util/json";
import { z } from "zod";
import { CALL_EXAMPLE } from "../prompt/instructions.ts";
import { fieldsOfCall, fieldsOfMessage } from "../prompt/provider-fields.ts";
import { cut } from "../text/fit.ts";
import type { ToolNames } from "../tools/names.ts";
import { beginsAsCall, splitCalls, type WrittenCall } from "./written-calls.ts";

const CALLS_PER_TURN_MAX = 16;
const ARGUMENT_DEPTH_MAX = 64;
const REPLY_DEPTH_MAX = 128;
const NAME_CHARS_MAX = 64;

const UNREADABLE = "The arguments are not a valid JSON object. Write them again.";
const MALFORMED = `The call cannot be read. Write it as JSON, as in ${CALL_EXAMPLE}.`;
const TOO_MANY = `None was run: make at most ${CALLS_PER_TURN_MAX} calls at once, or loop in execute.`;
const CUT_OFF = "Nothing was run: your reply was cut off for its length. Write a shorter one.";

// Servers have many words for an ordinary end, so it is the other ends that are listed.
const ENDED_BY_LIMIT = /length|max_(?:\w+_)?tokens|context_window/i;
const ENDED_BY_FAULT =
  /filter|safety|refusal|recitation|block|prohibited|sensitive|spii|guardrail|error|fail|abort|cancel|timeout|insufficient|malformed|unexpected/i;

const THINKING_OPENS = /<think(?:ing)?>|\[THINK\]/;
const THINKING_CLOSES = /<\/think(?:ing)?>|\[\/THINK\]/;

const nativeCall = z.looseObject({
  function: z.looseObject({ name: z.string(), arguments: z.unknown().optional() }),
});

const assistantMessage = z.looseObject({
  content: z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]).nullish(),
  refusal: z.string().nullish(),
  tool_calls: z.array(nativeCall).nullish(),
});

const choice = z.object({
  finish_reason: z.unknown().optional(),
  /** From OpenRouter, whose own reason can hide that of the provider behind it. */
  native_finish_reason: z.unknown().optional(),
  message: z.unknown().optional(),
});

const completion = z.object({ choices: z.tuple([choice], z.unknown()) });

export interface Turn {
  readonly text: string;
  readonly calls: ModelCall[];
  readonly isCut?: true;
  readonly providerFields?: JsonObject | undefined;
}

type ParsedReply =
  ({ readonly kind: "turn" } & Turn) | { readonly kind: "unusable"; readonly reason: string };

const NO_COMPLETION: ParsedReply = { kind: "unusable", reason: "Its reply is not a chat completion." };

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

/** Broken JSON is never mended: a write would go ahead on a guess. */
function callOf({ name, args: written, isMalformed }: WrittenCall, names: ToolNames): ModelCall {
  const tool = names.resolve(name);
  const faulty = (fault: string): ModelCall => ({ tool: tool ?? cut(name, NAME_CHARS_MAX), args: {}, fault });
  if (isMalformed) return faulty(MALFORMED);
  if (tool === undefined) return faulty(`There is no such tool. Nearest: ${names.nearest(name).join(", ")}.`);
  const isText = typeof written === "string";
  const parsed = isText ? tryParseJson(written.trim() || "{}") : (written ?? null);
  const args = parsed === null ? {} : parsed;
  if (!isJsonObject(args) || nestsDeeperThan(args, ARGUMENT_DEPTH_MAX)) return faulty(UNREADABLE);
  return { tool, args };
}

/** Some servers close the JSON of a call that was cut off, so none of a cut reply can be trusted. */
function callsOf(asked: readonly WrittenCall[], names: ToolNames, isCut: boolean): ModelCall[] {
  const read = (call: WrittenCall): ModelCall => ({
    ...callOf(call, names),
    providerFields: call.providerFields,
  });
  if (!isCut && asked.length <= CALLS_PER_TURN_MAX) return asked.map(read);
  return asked.slice(0, 1).map((call) => ({ ...read(call), fault: isCut ? CUT_OFF : TOO_MANY }));
}

function readMessage(given: unknown, names: ToolNames, mayCall: boolean, isCut: boolean): ParsedReply {
  const { data: message } = assistantMessage.safeParse(given);
  if (!message) return NO_COMPLETION;
  const { content, refusal, tool_calls: native } = message;
  const said = Array.isArray(content) ? content.map(({ text = "" }) => text).join("") : content;
  const { calls: written, words } = splitCalls(withoutThinking(said || refusal || ""), names);
  const text = isCut && beginsAsCall(words, names) ? "" : words;
  const asked = native?.length
    ? native.map((call) => ({
        name: call.function.name,
        args: call.function.arguments,
        providerFields: fieldsOfCall(call),
      }))
    : written;
  const calls = mayCall ? callsOf(asked, names, isCut) : [];
  if (text !== "" || calls.length > 0)
    return { kind: "turn", text, calls, ...(isCut && { isCut }), providerFields: fieldsOfMessage(message) };
  if (asked.length > 0) return { kind: "unusable", reason: "It called a tool instead of answering." };
  const reason = isCut ? "It reached its limit of tokens before it said anything." : "Its reply is empty.";
  return { kind: "unusable", reason };
}

export function readReply(body: unknown, names: ToolNames, mayCall: boolean): ParsedReply {
  const [first] = completion.safeParse(body).data?.choices ?? [];
  if (!first || nestsDeeperThan(body, REPLY_DEPTH_MAX)) return NO_COMPLETION;
  const endings = [first.finish_reason, first.native_finish_reason].filter((one) => typeof one === "string");
  const fault = endings.find((ending) => ENDED_BY_FAULT.test(ending));
  if (fault) return { kind: "unusable", reason: `Its reply ended with ${cut(fault, NAME_CHARS_MAX)}.` };
  return readMessage(
    first.message,
    names,
    mayCall,
    endings.some((ending) => ENDED_BY_LIMIT.test(ending)),
  );
}
