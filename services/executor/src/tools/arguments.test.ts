import { expect, test } from "vitest";
import { checkArguments } from "./arguments.ts";

const inputSchema = { required: ["text"], properties: { text: { pattern: "^(a+)+$" } } };
const check = (tenant: string, args: object) =>
  checkArguments({ id: "own:tool", tenant, inputSchema }, { ...args });

test("a tenant whose schema keeps holding up the thread is no longer checked, and the others still are", () => {
  for (let calls = 0; check("slow", {}) !== undefined; calls++) {
    expect(calls).toBeLessThan(50);
    check("slow", { text: `${"a".repeat(80)}!` });
  }
  expect(check("other", {})).toContain("input.text is missing");
});
