import { parseConfig } from "@reprise/config";
import type { CallResult } from "@reprise/contracts";
import { type ConversationState, type EventDraft, evolveConversation } from "@reprise/conversations";
import type { JsonObject } from "@reprise/util/json";
import { expect, test } from "vitest";
import { type Prompt, promptFor } from "./prompt.ts";

const SELF_HOSTED = { url: "http://127.0.0.1:11434/v1" };
const HOSTED = { url: "https://api.example.com/v1" };
const QUESTION = "Which region sold most?";
const by = { tenant: "t", id: "k", role: "agent" } as const;

const asked = (text = QUESTION): EventDraft[] => [
  { type: "message.received", text, mode: "simple", reason: "", by, digest: "" },
  { type: "stage.started", role: "answer", budget: 8 },
];

const called = (result: Partial<CallResult>, providerFields?: JsonObject): EventDraft[] => [
  {
    type: "model.replied",
    node: "a",
    model: "m",
    text: "",
    calls: [{ tool: "lab:get", args: {}, providerFields: { id: "same" } }],
    providerFields,
  },
  { type: "call.started", tool: "lab:get", run: "r" },
  {
    type: "call.ended",
    tool: "lab:get",
    result: { outcome: "value", text: "", digest: "", writes: "none", tools: [], ...result },
  },
];

const answered = (text: string, providerFields?: JsonObject): EventDraft[] => [
  { type: "model.replied", node: "a", model: "m", text, calls: [], providerFields },
  { type: "message.ended", status: "completed", text },
];

function promptOf(drafts: readonly EventDraft[], settings: object, node = "a"): Prompt | undefined {
  let state: ConversationState = [];
  for (const draft of drafts) {
    const message = `m${state.length + (draft.type === "message.received" ? 1 : 0)}`;
    state = evolveConversation(state, { ...draft, at: 0, message });
  }
  const message = state.at(-1)!;
  const { models } = parseConfig({ models: { a: { model: "m", ...settings } } });
  return promptFor({ state, message, stage: message.stages.at(-1)!, node, tools: [] }, models.a!);
}

const textOf = (prompt: Prompt | undefined): string =>
  prompt!.messages.map(({ content }) => content).join("\n");
const fourResults = (unit: string): EventDraft[] =>
  [1, 2, 3, 4].flatMap(() => called({ text: "".padEnd(6000, unit) }));

test.each([
  ["words ", 3],
  ["7", 1],
  ["語", 1],
])("results made of %j leave the question room in 4,096 tokens", (unit, charsPerToken) => {
  const text = textOf(promptOf([...asked(), ...fourResults(unit)], SELF_HOSTED));
  expect(text).toContain(QUESTION);
  expect(text.length / charsPerToken).toBeLessThan(3700);
  expect(text.length / charsPerToken).toBeGreaterThan(2000);
});

test.each([HOSTED, { ...SELF_HOSTED, contextTokens: 32_768 }, { ...SELF_HOSTED, contextChars: 90_000 }])(
  "%j is not held to that",
  (settings) => {
    expect(textOf(promptOf([...asked(), ...fourResults("words ")], settings)).length).toBeGreaterThan(22_000);
    const long = "words ".repeat(5000);
    expect(textOf(promptOf(asked(long), settings))).toContain(long);
  },
);

test("reasoning goes back whole or not at all, and never pushes the question out", () => {
  const fields = { reasoning_content: "so ".repeat(10_000) };
  const drafts = [...asked(), ...called({ text: "first" }, fields), ...called({ text: "second" }, fields)];
  expect(promptOf(drafts, HOSTED)?.messages.slice(1)).toMatchObject([
    { role: "user", content: expect.stringContaining("gave: first") },
    { role: "assistant", ...fields },
    { role: "tool", content: "second" },
  ]);
  expect(promptOf(drafts, SELF_HOSTED)?.messages.slice(1)).toEqual([
    { role: "user", content: expect.stringMatching(/first[^]*second[^]*Which region/) },
  ]);
});

test("an id that a node gives twice is replaced", () => {
  const { messages } = promptOf([...asked(), ...called({}), ...called({})], HOSTED)!;
  expect(messages.flatMap((one) => (one.role === "tool" ? one.tool_call_id : []))).toEqual([
    "same",
    "call00001",
  ]);
});

test("an answer's fields go back with the next message, to the same node and model only", () => {
  const drafts = [...asked(), ...answered("North.", { reasoning_content: "So." }), ...asked("Why?")];
  const plain = { role: "assistant", content: "North." };
  expect(promptOf(drafts, HOSTED)?.messages[2]).toEqual({ ...plain, reasoning_content: "So." });
  expect(promptOf(drafts, HOSTED, "b")?.messages[2]).toEqual(plain);
  expect(promptOf(drafts, { ...HOSTED, model: "other" })?.messages[2]).toEqual(plain);
});

test.each<[string, EventDraft[]]>([
  ["in its result", []],
  ["after a stop", [{ type: "loop.stopped", cause: "turn_budget" }]],
  ["in a later stage", [{ type: "stage.started", role: "review", budget: 2 }]],
  ["with the next message", [...answered("Sent 500. ".repeat(900)), ...asked("How much?")]],
])("an edit outlasts the tightest cut, %s", (_where, after) => {
  const edit = {
    tool: "bank:pay",
    text: `${"An edit. ".repeat(30)}It is 50 instead of 500.`,
    argsDigest: "",
  };
  const crowd = [1, 2, 3, 4, 5].flatMap(() => fourResults("words "));
  const drafts = [...asked(), ...called({ text: "x".repeat(6000), edits: [edit] }), ...crowd, ...after];
  for (const toolCalls of ["native", "text"])
    expect(textOf(promptOf(drafts, { ...SELF_HOSTED, contextChars: 4000, toolCalls }))).toContain(edit.text);
});
