import { expect, test } from "vitest";
import { checkArguments, partlyChecked } from "./arguments.ts";

const SLOW = { required: ["text"], properties: { text: { pattern: "^(a+)+$" } } };
const PLAIN = { required: ["text"] };
const check = (tenant, inputSchema, args) => checkArguments({ id: "own:tool", tenant, inputSchema }, args);

test("a check that cannot be made refuses the call, and costs other schemas and tenants nothing", () => {
  expect(check("slow", PLAIN, { text: "a" })).toBeUndefined();
  for (let calls = 0; check("slow", SLOW, { text: "a" }) === undefined; calls++) {
    expect(calls).toBeLessThan(50);
    expect(check("slow", SLOW, { text: `${"a".repeat(80)}!` })).toContain("could not be checked");
  }
  expect(check("slow", SLOW, { text: "a" })).toContain("too slow to check");
  expect(check("slow", PLAIN, {})).toContain("input.text is missing");
  expect(check("slow", PLAIN, { text: "a" })).toBeUndefined();
  expect(check("other", SLOW, {})).toContain("input.text is missing");
});

test("a faulty schema is checked as far as it can be, and says so", () => {
  const tool = { id: "own:tool", inputSchema: { ...PLAIN, properties: { text: { type: "str" } } } };
  const args = { text: "a" };
  expect(checkArguments(tool, {})).toContain("input.text is missing");
  expect(checkArguments(tool, args)).toBeUndefined();
  expect(partlyChecked(tool, args)).toMatch(/own:tool is faulty.*str/);
});
