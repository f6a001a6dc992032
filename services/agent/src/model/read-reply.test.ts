import { parseJson } from "@reprise/util/json";
import fc from "fast-check";
import { expect, test } from "vitest";
import { functionName, ToolNames } from "../tools/names.ts";
import { readReply } from "./read-reply.ts";

const names = new ToolNames(["lab:get", "lab:get-user", "lab:set", "other:set"]);
const read = (message: object, mayCall = true) => readReply({ choices: [{ message }] }, names, mayCall);
const readCut = (message: object) =>
  readReply({ choices: [{ message, finish_reason: "length" }] }, names, true);
const GET = '{"name": "lab__get", "arguments": {"key": "a}"}}';

test.each([
  GET,
  `<tool_call>\n${GET}\n</tool_call>`,
  `I will look it up.\n\`\`\`json\n${GET}\n\`\`\``,
  `[TOOL_CALLS] [${GET}]`,
  `<think>Not {"name": "lab__set", "arguments": {}}.</think>${GET}`,
  `[THINK]Not {"name": "lab__set", "arguments": {}}.[/THINK]${GET}`,
  `The template opened this. Not {"name": "lab__set", "arguments": {}}.\n</think>\n\n${GET}`,
  'lab__get({"key": "a}"})',
  '{"tool": "lab:get", "args": {"key": "a}"}}',
  '{"name": "mcp.lab.get", "parameters": {"key": "a}"}}',
  String.raw`{"type": "function", "function": {"name": "get", "arguments": "{\"key\": \"a}\"}"}}`,
  `{"tool_calls": [${GET}]}`,
])("reads the call in %j", (content) => {
  expect(read({ content })).toMatchObject({ calls: [{ tool: "lab:get", args: { key: "a}" } }] });
});

test.each([
  '{"name": "Ana", "age": 31}',
  'Your config would be {"name": "build", "args": ["-v"]}, I think.',
  '{"name": "lab__get", "description": "Reads a key", "parameters": {"type": "object"}}',
  "Use `function f() { return 1; }`:\n```js\nf();\n```",
  '{"name": "get", "count": 3}',
  "Reasoning goes between <think> and </think>\nand is hidden.",
  "The tag </think> ends it.",
  "Qwen writes:\n```xml\n<tool_call>\n<function=f>\n```",
  "get(key)",
])("takes %j for an answer", (content) => {
  expect(read({ content })).toEqual({ kind: "turn", text: content, calls: [] });
});

test.each([
  ['{"name": "lab__set", "arguments": {"key": "a", "value": "cut of', /not a valid JSON object/],
  ['{"name": "lab__set", "arguments": [1]}', /not a valid JSON object/],
  [
    `{"name": "lab__get", "arguments": ${'{"a":'.repeat(5000)}1${"}".repeat(5001)}`,
    /not a valid JSON object/,
  ],
  ['{"name": "lab__got", "arguments": {}}', /no such tool. Nearest: lab__get/],
  ['{"name": "set", "arguments": {}}', /no such tool/],
  ["<tool_call>\n{'name': 'lab__get', 'arguments': {}}\n</tool_call>", /cannot be read/],
  ["On it.\n<tool_call>\n<function=lab__get>\n<parameter=key>a</parameter>", /cannot be read/],
  ['[TOOL_CALLS]lab__get[ARGS]{"key": "a"}', /cannot be read/],
  ['{"tool": "lab__get", "key": "a"}', /cannot be read/],
  ['[lab__get(key="a")]', /not a valid JSON object/],
  [GET.repeat(17), /at most 16 calls/],
])("runs no faulty call: %#", (content, fault) => {
  expect(read({ content })).toMatchObject({ calls: [{ fault: expect.stringMatching(fault) }] });
});

test("native calls take arguments as text, as an object, or not at all", () => {
  const calls = ['{"key":1}', { key: 1 }, "", null, "null"].map((args) => ({
    function: { name: "lab__get", arguments: args },
  }));
  expect(read({ content: null, tool_calls: calls })).toEqual({
    kind: "turn",
    text: "",
    calls: [{ key: 1 }, { key: 1 }, {}, {}, {}].map((args) => ({ tool: "lab:get", args })),
  });
});

test("a tool's name alone is a call with no arguments", () => {
  expect(read({ content: '{"name": "lab__get"}' })).toEqual({
    kind: "turn",
    text: "",
    calls: [{ tool: "lab:get", args: {} }],
  });
});

test("a thinking tag in a call's arguments stays there", () => {
  const call = { name: "lab__set", arguments: { value: "a </think> b" } };
  expect(read({ content: `<think>So.</think>${JSON.stringify(call)}` })).toMatchObject({
    calls: [{ args: call.arguments }],
  });
});

const LONG_ID = '{"ids":[1152921504606847123]}';

test.each([
  { tool_calls: [{ function: { name: "lab__get", arguments: LONG_ID } }] },
  { tool_calls: [{ function: { name: "lab__get", arguments: parseJson(LONG_ID) } }] },
  { content: `{"name": "lab__get", "arguments": ${LONG_ID}}` },
  { content: `lab__get(${LONG_ID})` },
])("a 64-bit id keeps its digits in %j", (message) => {
  expect(JSON.stringify(read(message))).toContain(`"calls":[{"tool":"lab:get","args":${LONG_ID}}]`);
});

test.each([
  { finish_reason: "content_filter" },
  { finish_reason: "error" },
  { finish_reason: "insufficient_system_resource" },
  { finish_reason: "function_call_filter: MALFORMED_FUNCTION_CALL" },
  { finish_reason: "refusal" },
  { finish_reason: "stop", native_finish_reason: "SAFETY" },
])("%j is no answer, whatever came before it", (ending) => {
  const reason = `Its reply ended with ${Object.values(ending).at(-1)}.`;
  for (const message of [{ content: "It is" }, { content: GET }, undefined])
    expect(readReply({ choices: [{ message, ...ending }] }, names, true)).toEqual({
      kind: "unusable",
      reason,
    });
});

test.each(["stop", "tool_calls", "end_turn", "eos", "STOP", "", null])("%j is an ordinary end", (ending) => {
  const body = { choices: [{ message: { content: "Yes." }, finish_reason: ending }] };
  expect(readReply(body, names, true)).toEqual({ kind: "turn", text: "Yes.", calls: [] });
});

test.each(['{"name": "lab__se', '```json\n{"name": "lab__set", "argu'])(
  "the stub %j is no answer",
  (content) => {
    expect(readCut({ content }).kind).toBe("unusable");
  },
);

test("a reply that reached its limit of tokens runs nothing, and is known to be cut", () => {
  const closedByServer = { name: "lab__set", arguments: '{"value": "half a fi"}' };
  expect(readCut({ tool_calls: [{ function: closedByServer }] })).toMatchObject({
    calls: [{ fault: expect.stringContaining("cut off") }],
  });
  expect(readCut({ content: "It is" })).toEqual({ kind: "turn", text: "It is", calls: [], isCut: true });
  expect(readCut({ content: "", reasoning_content: "So" })).toMatchObject({
    reason: expect.stringContaining("limit of tokens"),
  });
});

test("with no tools on offer, a call is never made", () => {
  expect(read({ content: `It is 3. ${GET}` }, false)).toEqual({ kind: "turn", text: "It is 3.", calls: [] });
  expect(read({ content: GET }, false).kind).toBe("unusable");
});

test.each([{ content: " " }, { content: "<think>and so on" }, { content: 7 }])(
  "%j is unusable",
  (message) => {
    expect(read(message).kind).toBe("unusable");
  },
);

test("every tool has a name of its own that servers take, and that leads back to it", () => {
  const part = fc.string({
    unit: fc.constantFrom("a", "B", "_", "-", ".", "é", " "),
    minLength: 1,
    maxLength: 40,
    size: "max",
  });
  const short = fc.string({ unit: fc.constantFrom("a", "_"), minLength: 1, maxLength: 3 });
  const id = fc.tuple(fc.oneof(part, short), fc.oneof(part, short)).map((parts) => parts.join(":"));
  fc.assert(
    fc.property(fc.uniqueArray(id, { minLength: 8 }), (ids) => {
      for (const one of ids) {
        expect(functionName(one)).toMatch(/^[\w-]{1,64}$/);
        expect(new ToolNames(ids).resolve(functionName(one))).toBe(one);
      }
    }),
    { seed: 9 },
  );
});
