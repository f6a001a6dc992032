// What the code compiled from a task list, or from a call with options, asks the sandbox for.
import { DEFAULT_LIMITS, type ListedTask } from "@reprise/contracts";
import { analyze, directoryOf } from "@reprise/services/analyzer";
import { expect, test } from "vitest";
import { drive } from "../../../libs/sandbox/src/fixtures/driver.ts";
import { compile, planOf, SERVERS } from "./support/memory-lab.ts";

const driver = drive();
const SOURCE = { id: "v1.0", code: "return { items: [{ name: 'Ana' }] };" };

function start(...tasks: ListedTask[]) {
  const directory = directoryOf(SERVERS, []);
  const { analysis } = analyze({ program: { kind: "tasks", tasks }, limits: DEFAULT_LIMITS, directory });
  return driver.start(planOf(analysis));
}

test("references are followed at any depth, and all other data arrives as it was", async () => {
  const literal = JSON.parse(
    '{ "__proto__": 1, "text": "`${a}`\\u2028", "schema": { "$ref": "#/a", "title": "" } }',
  );
  const args = { literal, names: [{ $ref: "v1.0.items[0].name" }, { $ref: "v1.0.items.0.name" }] };
  const { first } = await start(SOURCE, { id: "use", tool: "lab:echo", args });
  expect(first.requests).toMatchObject([{ kind: "call", path: ["lab", "echo"], node: "use" }]);
  expect(JSON.stringify(first.requests[0].args)).toBe(JSON.stringify({ literal, names: ["Ana", "Ana"] }));
});

test("a 64-bit integer keeps its digits, written out or referred to", async () => {
  const args = { written: JSON.rawJSON("1152921504606847123"), referred: { $ref: "a.id" } };
  const { first } = await start(
    { id: "a", code: "return { id: 2n ** 60n + 1n };" },
    { id: "b", tool: "lab:set", args },
  );
  expect(JSON.stringify(first.requests[0].args)).toBe(
    '{"written":1152921504606847123,"referred":1152921504606846977}',
  );
});

test("a call with options is never hinted, and is still its own node", async () => {
  const code = `await mcp.lab.get({ key: 1 }, { raw: true }); await mcp.lab.get({ key: 2 });
    await mcp.lab.get({ key: 3 }, { raw: true }); await mcp.lab.get({ key: 4 });`;
  const { first, answer } = await driver.start(compile(code));
  expect(first.requests).toMatchObject([{ kind: "call", raw: true, node: "n1" }]);
  const hints = (await answer("1", null)).requests.filter(({ kind }) => kind === "read_ahead");
  expect(hints.map(({ args }) => args.key)).toEqual([2, 4]);
});

test("a reference that finds nothing fails its task before the call", async () => {
  const { first } = await start(SOURCE, {
    id: "use",
    tool: "lab:set",
    args: { key: { $ref: "v1.0.items[3].name" } },
  });
  expect(first.requests).toEqual([]);
  expect(first.outcome.error).toMatchObject({
    task: "use",
    message: expect.stringContaining("v1.0.items[3].name"),
  });
});

test("an undo is registered once its task has succeeded, and may use its result", async () => {
  const undo = { tool: "lab:append", args: { key: { $ref: "make.id" } } };
  const { first, answer } = await start({ id: "make", tool: "lab:set", undo });
  expect(first.requests.map(({ kind }) => kind)).toEqual(["call"]);
  expect((await answer("1", { id: 7 })).requests).toMatchObject([
    { kind: "undo", tool: "lab:append", args: { key: 7 } },
  ]);
});
