// Whatever models and tools do, played against the pure loop.
import { parseConfig } from "@reprise/config";
import type { ChatMode, ModelCall } from "@reprise/contracts";
import {
  callsOf,
  type ConversationState,
  type EventDraft,
  evolveConversation,
  type MessageState,
} from "@reprise/conversations";
import { sameJson } from "@reprise/util/json";
import fc from "fast-check";
import { expect, test } from "vitest";
import { promptFor } from "../prompt/prompt.ts";
import { lengthOf } from "../text/fit.ts";
import { decide, type Step } from "./decide.ts";

const STEPS_MAX = 500;
const node = { url: "http://127.0.0.1/v1", model: "m", contextChars: 6000 };
const config = parseConfig({ models: { a: node, b: { ...node, toolCalls: "text" } } });
const TOOLS = Array.from({ length: 30 }, (_, index) => ({
  name: `t${index}`,
  description: "d".repeat(300),
  parameters: {},
}));

const call = fc.record({
  tool: fc.constantFrom("lab:get", "lab:set"),
  args: fc.record({ key: fc.nat(6) }, { noNullPrototype: true }),
});
const move = fc.record({
  isDown: fc.nat(5).map((roll) => roll === 0),
  calls: fc.array(call, { maxLength: 3 }),
  outcome: fc.constantFrom("value", "value", "value", "error"),
  chars: fc.constantFrom(1, 2, 3, 6000),
});
type Move = typeof move extends fc.Arbitrary<infer Value> ? Value : never;

function outcomeOf(step: Step, message: MessageState, { isDown, calls, outcome, chars }: Move): EventDraft {
  const text = "x".repeat(chars);
  switch (step.kind) {
    case "record":
      return step.event;
    case "find_tools":
      return { type: "tools.found", tools: [] };
    case "ask": {
      if (isDown) return { type: "node.failed", node: step.node, reason: "Down." };
      const asked = message.stages.at(-1)?.stopped ? [] : calls;
      return { type: "model.replied", node: step.node, model: "m", text, calls: asked };
    }
    case "call":
      return { type: "call.started", tool: step.call.tool, run: `run${step.position}` };
    case "await": {
      const writes = step.tool === "lab:set" ? "sent" : "none";
      const digest = String(chars);
      return { type: "call.ended", tool: step.tool, result: { outcome, text, digest, writes, tools: [] } };
    }
  }
}

/** Answers one more message, and gives the size of each prompt. */
function play(before: ConversationState, mode: ChatMode, moves: readonly Move[]) {
  const place = { at: 0, message: `m${before.length}` };
  const by = { tenant: "t", id: "k", role: "agent" } as const;
  let state = evolveConversation(before, {
    type: "message.received",
    ...place,
    text: "?",
    mode,
    reason: "",
    by,
    digest: "",
  });
  const promptChars: number[] = [];
  for (let index = 0; index < STEPS_MAX; index += 1) {
    const step = decide(state, config);
    if (!step) break;
    const message = state.at(-1)!;
    if (step.kind === "ask") {
      const input = { state, message, stage: message.stages.at(-1)!, node: step.node, tools: TOOLS };
      const { messages, tools } = promptFor(input, config.models[step.node]!)!;
      promptChars.push(
        lengthOf([
          ...messages.map(({ content }) => String(content ?? "")),
          ...tools.map(({ description }) => description),
        ]),
      );
    }
    state = evolveConversation(state, {
      ...outcomeOf(step, message, moves[index % moves.length]!),
      ...place,
    });
  }
  return { state, message: state.at(-1)!, promptChars };
}

test("a message ends within its budgets and its context, and makes no write twice", () => {
  const modes = fc.array(fc.constantFrom<ChatMode>("simple", "reflexive"), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(modes, fc.array(move, { minLength: 1, maxLength: 40, size: "max" }), (asked, moves) => {
      let state: ConversationState = [];
      for (const mode of asked) {
        const { message, promptChars, state: after } = play(state, mode, moves);
        state = after;
        expect(message.ended).toBeDefined();
        for (const { turns, budget } of message.stages) expect(turns.length).toBeLessThanOrEqual(budget + 1);
        expect(Math.max(...promptChars)).toBeLessThanOrEqual(node.contextChars);
        const made = message.stages.flatMap(callsOf).filter(({ run }) => run !== undefined);
        expect(new Set(made.map(({ run }) => run)).size).toBe(made.length);
        const writes: ModelCall[] = made.filter(({ tool }) => tool === "lab:set");
        expect(
          writes.filter((write, index) => writes.findIndex(({ args }) => sameJson(args, write.args)) < index),
        ).toEqual([]);
      }
    }),
    { seed: 9, numRuns: 200 },
  );
});
