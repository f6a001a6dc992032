// What a node is sent for one turn. The message itself is never cut; all else shares the room that it leaves.
import type { ModelEntry } from "@reprise/config";
import { type ModelCall, previewObject } from "@reprise/contracts";
import {
  answerOf,
  callsOf,
  type ConversationState,
  type MessageState,
  type StageState,
} from "@reprise/conversations";
import type { ChatCompletionMessageParam as Message } from "openai/resources/chat/completions";
import { resultsOf } from "../loop/findings.ts";
import { functionName } from "../tools/names.ts";
import type { ToolDefinition } from "../tools/offer.ts";
import { callLine } from "./call-text.ts";
import { cut, fitTogether, lengthOf, takeWhatFits } from "./fit.ts";
import { ALWAYS, BY_ROLE, CLOSING, TOOLS_IN_TEXT, UNANSWERED, WITH_TOOLS } from "./instructions.ts";

/** The most of the room that each may take. */
const TOOLS_SHARE = 0.4;
const HISTORY_SHARE = 0.3;
/** Even a very long message leaves this much for results. */
const ROOM_SHARE_MIN = 0.5;
/** What goes round each text: a role, a label, line breaks. */
const FRAME_CHARS = 40;
const THOUGHT_CHARS_MAX = 200;

export interface Prompt {
  readonly messages: readonly Message[];
  /** Empty if they are in the text, or if none is on offer. */
  readonly tools: readonly ToolDefinition[];
}

export interface Situation {
  readonly state: ConversationState;
  readonly message: MessageState;
  readonly stage: StageState;
  /** The most useful first. */
  readonly tools: readonly ToolDefinition[];
}

const describeTool = ({ name, description, parameters }: ToolDefinition): string =>
  `${name}: ${description} Arguments: ${JSON.stringify(parameters)}`;

/** The latest exchanges that fit. The very last is cut if need be, since a follow-up is usually about it. */
function historyOf({ state, message }: Situation, room: number): string[] {
  const texts: string[] = [];
  for (const { received, ended } of state.slice(0, state.indexOf(message)).toReversed()) {
    // One that failed stays, since "try again" is about it.
    const exchange = [received.text, ended?.text || UNANSWERED];
    if (lengthOf(exchange) + lengthOf(texts) > room)
      return texts.length > 0 ? texts : fitTogether(exchange, room);
    texts.unshift(...exchange);
  }
  return texts;
}

/** What the earlier stages wrote, and what their tools gave, which a summary may have got wrong. */
function notesOf({ message, stage }: Situation): string[] {
  return message.stages.slice(0, message.stages.indexOf(stage)).flatMap((earlier) => {
    const answer = answerOf(earlier);
    return [...resultsOf([earlier]), ...(answer ? [`The ${earlier.role} stage wrote: ${answer.text}`] : [])];
  });
}

/** Nine letters and digits, which is all that the strictest servers take. */
const callId = (index: number): string => `call${String(index).padStart(5, "0")}`;

function argumentsOf({ args }: ModelCall, charsMax: number): string {
  const whole = JSON.stringify(args);
  return whole.length <= charsMax ? whole : JSON.stringify(previewObject(args, charsMax / 2));
}

/** `texts` holds two for each of the stage's calls, cut to fit: its arguments and its result. */
function transcriptOf(stage: StageState, texts: readonly string[], isNative: boolean): Message[] {
  const all = callsOf(stage);
  return stage.turns.flatMap((turn): Message[] => {
    const calls = turn.calls.map((call) => {
      const index = all.indexOf(call);
      const [args = "", result = ""] = texts.slice(index * 2);
      return {
        id: callId(index),
        name: functionName(call.tool),
        args: argumentsOf(call, args.length),
        result,
      };
    });
    if (!isNative) {
      const asked = calls.map(({ name, args }) => `{"name": "${name}", "arguments": ${args}}`);
      return [
        { role: "assistant", content: asked.join("\n") },
        { role: "user", content: calls.map(({ name, result }) => `${name} gave: ${result}`).join("\n\n") },
      ];
    }
    return [
      {
        role: "assistant",
        content: cut(turn.text, THOUGHT_CHARS_MAX) || null,
        tool_calls: calls.map(({ id, name, args }) => ({
          id,
          type: "function",
          function: { name, arguments: args },
        })),
      },
      ...calls.map(({ id, result }) => ({ role: "tool" as const, tool_call_id: id, content: result })),
    ];
  });
}

/** After a stop the stage's calls are told as notes: a model that is shown calls goes on making them. */
function ownTexts(stage: StageState): string[] {
  const calls = callsOf(stage);
  if (!stage.stopped) return calls.flatMap(({ args, result }) => [JSON.stringify(args), result?.text ?? ""]);
  return calls
    .filter(({ result }) => result?.outcome !== "repeat")
    .map((call) => `${callLine(call)} gave: ${call.result?.text}`);
}

function instructionsFor({ role, stopped }: StageState, toolsInText: readonly ToolDefinition[]): string {
  const rules = [BY_ROLE[role], ALWAYS, ...(stopped ? [] : [WITH_TOOLS])].join(" ");
  return toolsInText.length === 0
    ? rules
    : [rules, "The tools:", ...toolsInText.map(describeTool), TOOLS_IN_TEXT].join("\n");
}

export function promptFor(
  situation: Situation,
  node: Pick<ModelEntry, "contextChars" | "toolCalls">,
): Prompt {
  const { message, stage } = situation;
  const { contextChars } = node;
  const isNative = node.toolCalls === "native";
  const question = message.received.text;
  const offered = stage.stopped ? [] : situation.tools;
  const tools = takeWhatFits(offered, contextChars * TOOLS_SHARE, (tool) => describeTool(tool).length);
  const instructions = instructionsFor(stage, isNative ? [] : tools);
  const nativeTools = isNative ? tools : [];

  const afterQuestion = Math.max(contextChars - question.length, contextChars * ROOM_SHARE_MIN);
  const room = afterQuestion - lengthOf([instructions, CLOSING, ...nativeTools.map(describeTool)]);
  const history = historyOf(situation, room * HISTORY_SHARE);
  const earlier = notesOf(situation);
  const texts = [...earlier, ...ownTexts(stage)];
  const thoughts = stage.turns.map(({ text }) => cut(text, THOUGHT_CHARS_MAX));
  const taken = lengthOf([...history, ...thoughts]) + (texts.length + 1) * FRAME_CHARS;
  const fitted = fitTogether(texts, room - taken);

  const notes = stage.stopped ? fitted : fitted.slice(0, earlier.length);
  const request = [
    notes.length > 0 ? [`Notes:\n${notes.join("\n")}`, `The user asks:\n${question}`] : question,
    stage.stopped ? CLOSING : [],
  ];
  const messages: Message[] = [
    { role: "system", content: instructions },
    ...history.map((content, index): Message => ({ role: index % 2 === 0 ? "user" : "assistant", content })),
    { role: "user", content: request.flat().join("\n\n") },
    ...(stage.stopped ? [] : transcriptOf(stage, fitted.slice(earlier.length), isNative)),
  ];
  return { messages, tools: nativeTools };
}
