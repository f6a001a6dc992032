import fc from "fast-check";
import { expect, test } from "vitest";
import { changeSince, matchesPattern } from "./policy-check.ts";

test("a pattern matches as the same regular expression does", () => {
  const text = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  fc.assert(
    fc.property(text("a", "b", "*"), text("a", "b"), (pattern, name) => {
      const expected = new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name);
      expect(matchesPattern(`s:${pattern}`, `s:${name}`)).toBe(expected);
    }),
    { seed: 3, numRuns: 2000 },
  );
});

test("a bare name stands for a server, and a dot for itself", () => {
  expect(["crm:get", "crm2:get"].map((id) => matchesPattern("crm", id))).toEqual([true, false]);
  expect(["s:a.b", "s:axb"].map((id) => matchesPattern("s:a.b", id))).toEqual([true, false]);
});

test.each([
  [{ effect: "read" }, { effect: "write" }, /no longer counts as a read/],
  [{ effect: "idempotent", phase: "sent" }, { effect: "write" }, /no longer counts as idempotent/],
  [{ verdict: "allow" }, { verdict: "ask" }, /now needs approval/],
  [{ verdict: "ask", granted: true }, { verdict: "ask", rule: { when: "true" } }, /now needs approval/],
  [{ verdict: "ask", toolDigest: "old" }, { digest: "new" }, /definition of s:t has changed/],
])("a call judged as %j is judged again when its tool is %j", (call, tool, message) => {
  const same = { effect: "write", verdict: "allow" };
  expect(changeSince({ ...same, ...call }, { id: "s:t", ...same, ...tool }, { ...same, ...tool })).toMatch(
    message,
  );
});

test("a policy that has grown more lenient voids nothing", () => {
  const call = { effect: "write", verdict: "ask", toolDigest: "same" };
  expect(
    changeSince(call, { effect: "read", verdict: "allow", digest: "same" }, { verdict: "allow" }),
  ).toBeUndefined();
});
