// What a node is sent for one turn. The message itself is never cut; all else shares the room that it leaves.
import type { ModelEntry } from "@reprise/config";
import {
  answerOf,
  callsOf,
  type ConversationState,
  lastAnswerOf,
  type MessageState,
  type StageState,
  type TurnState,
} from "@reprise/conversations";
import type { ChatCompletionMessageParam as Message } from "openai/resources/chat/completions";
import { fitPassages, lengthOf, type Passage, takeWhatFits } from "../text/fit.ts";
import type { ToolDefinition } from "../tools/offer.ts";
import { callNote, resultsOf, withEdits } from "./call-text.ts";
import { ALWAYS, BY_ROLE, CLOSING, TOOLS_IN_TEXT, UNANSWERED, WITH_TOOLS } from "./instructions.ts";
import { reasoningIn } from "./provider-fields.ts";
import { estimateTokens, promptTokensMax } from "./tokens.ts";
import { passagesOf, thoughtOf, transcriptOf } from "./transcript.ts";

/** The most of the room that each may take. */
const TOOLS_SHARE = 0.4;
const HISTORY_SHARE = 0.3;
const REASONING_SHARE = 0.6;
/** Even a very long message leaves this much for results. */
const ROOM_SHARE_MIN = 0.5;
/** Enough for the instructions, the two built-in tools and a short result. */
const ROOM_CHARS_MIN = 2000;
/** What is left of the room at each try to fit a context. */
const SHRINK_FACTOR = 0.9;
/** What goes round each text: a role, a label, line breaks. */
const FRAME_CHARS = 40;

export interface Prompt {
  readonly messages: readonly Message[];
  /** Empty if they are in the text, or if none is on offer. */
  readonly tools: readonly ToolDefinition[];
}

interface PromptInput {
  readonly state: ConversationState;
  readonly message: MessageState;
  readonly stage: StageState;
  /** The name of the node that is asked. */
  readonly node: string;
  /** The most useful first. */
  readonly tools: readonly ToolDefinition[];
}

type IsOwn = (turn: TurnState) => boolean;

const describeTool = ({ name, description, parameters }: ToolDefinition): string =>
  `${name}: ${description} Arguments: ${JSON.stringify(parameters)}`;

const reasoningChars = (turns: readonly TurnState[]): number =>
  lengthOf(turns.map(({ providerFields }) => reasoningIn(providerFields)));

/**
 * The latest exchanges that fit. The very last is cut if need be, since a follow-up is usually about it. Their
 * reasoning takes no room: servers want it back, but leave it out of the context once the user has spoken again.
 */
function historyOf({ state, message }: PromptInput, room: number, isOwn: IsOwn): Message[] {
  const messages: Message[] = [];
  let left = room;
  for (const { received, stages, ended } of state.slice(0, state.indexOf(message)).toReversed()) {
    const edits = stages.flatMap(callsOf).flatMap(({ run, result }) => (run && result?.edits) || []);
    // One that failed stays, since "try again" is about it.
    const exchange = [{ text: received.text }, withEdits(edits, ended?.text || UNANSWERED)];
    const chars = lengthOf(fitPassages(exchange, Infinity));
    if (chars > left && messages.length > 0) break;
    const [asked = "", answered = ""] = fitPassages(exchange, left);
    const answer = lastAnswerOf(stages);
    const fields = answer && isOwn(answer) ? answer.providerFields : undefined;
    messages.unshift({ role: "user", content: asked }, { ...fields, role: "assistant", content: answered });
    left -= chars;
  }
  return messages;
}

/** What the earlier stages wrote, and what their tools gave, which a summary may have got wrong. */
function earlierNotes({ message, stage }: PromptInput): Passage[] {
  return message.stages.slice(0, message.stages.indexOf(stage)).flatMap((earlier) => {
    const answer = answerOf(earlier);
    return [
      ...resultsOf([earlier]),
      ...(answer ? [{ text: `The ${earlier.role} stage wrote: ${answer.text}` }] : []),
    ];
  });
}

/**
 * The latest turns, which go back as calls. The others are told as notes, because servers refuse a call without its
 * own reasoning, whole and signed. So are all after a stop: a model that is shown calls goes on making them.
 */
function turnsToReturn(
  { turns, stopped }: StageState,
  isOwn: IsOwn,
  fits: (turns: TurnState[]) => boolean,
): TurnState[] {
  if (stopped) return [];
  return turns.slice(turns.findLastIndex((turn, index) => !isOwn(turn) || !fits(turns.slice(index))) + 1);
}

function instructionsFor({ role, stopped }: StageState, toolsInText: readonly ToolDefinition[]): string {
  const rules = [BY_ROLE[role], ALWAYS, ...(stopped ? [] : [WITH_TOOLS])].join(" ");
  return toolsInText.length === 0
    ? rules
    : [rules, "The tools:", ...toolsInText.map(describeTool), TOOLS_IN_TEXT].join("\n");
}

/** `roomChars` is for all but the message itself. */
function promptWithin(input: PromptInput, entry: ModelEntry, roomChars: number): Prompt {
  const { message, stage, node } = input;
  const isOwn: IsOwn = (turn) => turn.node === node && turn.model === entry.model;
  const isNative = entry.toolCalls === "native";
  const offered = stage.stopped ? [] : input.tools;
  const tools = takeWhatFits(offered, roomChars * TOOLS_SHARE, (tool) => describeTool(tool).length);
  const instructions = instructionsFor(stage, isNative ? [] : tools);
  const nativeTools = isNative ? tools : [];

  const room = roomChars - lengthOf([instructions, CLOSING, ...nativeTools.map(describeTool)]);
  const history = historyOf(input, room * HISTORY_SHARE, isOwn);
  const reasoningRoom = room * REASONING_SHARE;
  // Only a context that is known to be too small keeps the latest turn's reasoning from going back.
  const isUnbounded = promptTokensMax(entry) === Infinity;
  const fits = (turns: TurnState[]): boolean =>
    reasoningChars(turns) <= reasoningRoom || (isUnbounded && turns.length === 1);
  const returned = turnsToReturn(stage, isOwn, fits);
  const noted = stage.turns
    .filter((turn) => !returned.includes(turn))
    .flatMap(({ calls }) => calls)
    .filter(({ result }) => result?.outcome !== "repeat");
  const notes = [...earlierNotes(input), ...noted.map(callNote)];
  const passages = [...notes, ...passagesOf(returned)];
  const taken =
    lengthOf([...history.map(({ content }) => String(content)), ...returned.map(thoughtOf)]) +
    Math.min(reasoningChars(returned), reasoningRoom) +
    (passages.length + 1) * FRAME_CHARS;
  const fitted = fitPassages(passages, room - taken);

  const question = message.received.text;
  const request = [
    notes.length > 0
      ? [`Notes:\n${fitted.slice(0, notes.length).join("\n")}`, `The user asks:\n${question}`]
      : question,
    stage.stopped ? CLOSING : [],
  ];
  const messages: Message[] = [
    { role: "system", content: instructions },
    ...history,
    { role: "user", content: request.flat().join("\n\n") },
    ...transcriptOf(returned, fitted.slice(notes.length), isNative),
  ];
  return { messages, tools: nativeTools };
}

/** Nothing if the node's context has no room for the message. */
export function promptFor(input: PromptInput, entry: ModelEntry): Prompt | undefined {
  const { contextChars } = entry;
  const tokensMax = promptTokensMax(entry);
  const afterQuestion = contextChars - input.message.received.text.length;
  const roomMax = Math.max(afterQuestion, contextChars * ROOM_SHARE_MIN);
  for (let room = roomMax; room >= ROOM_CHARS_MIN; room *= SHRINK_FACTOR) {
    const prompt = promptWithin(input, entry, room);
    if (estimateTokens(prompt.messages, prompt.tools) <= tokensMax) return prompt;
  }
  return undefined;
}
