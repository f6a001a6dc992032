import type { Amendment, Claim } from "@reprise/contracts";
import { expect, it } from "vitest";
import { claimShownAt, approvalCovers } from "./amendments.ts";
import { claimOf, decideListing, evolveSeenTools, type ToolHints, type SeenTools } from "./seen-tools.ts";

const HINTS: Record<Claim, ToolHints> = {
  reads: { hint: "read" },
  adds: { hint: "write", declaresWrite: true, destructiveHint: false },
  nothing: { hint: "write" },
  writes: { hint: "idempotent", declaresWrite: true },
  destroys: { hint: "write", declaresWrite: true, destructiveHint: true },
};

/** The listings are made at the times 1, 2 and so on. */
function after(...listings: Record<string, Claim | undefined>[]) {
  const seen = listings.reduce<SeenTools>((before, listing, index) => {
    const listed = Object.entries(listing).map(([name, claim]) => ({ name, claim, digest: `d${index}` }));
    const event = decideListing(before, "s", listed, index + 1);
    return event ? evolveSeenTools(before, event) : before;
  }, new Map());
  return seen.get("s") ?? new Map();
}

it.each<[string, boolean, Record<string, Claim | undefined>[]]>([
  ["a read", true, [{ a_b: "reads" }]],
  ["a read whose definition changes", true, [{ a_b: "reads" }, { a_b: "reads" }]],
  ["a read that is added later", true, [{ other: "writes" }, { a_b: "reads" }]],
  ["a read that is first seen beside a write of a like name", true, [{ a_b: "reads", aB: "writes" }]],
  ["a write that calls itself a read", false, [{ a_b: "nothing" }, { a_b: "reads" }]],
  ["a stored write that calls itself a read", false, [{ a_b: undefined }, { a_b: "reads" }]],
  ["a write that vanishes and comes back as a read", false, [{ a_b: "writes" }, {}, { a_b: "reads" }]],
  ["a write that comes back in another spelling", false, [{ aB: "writes" }, { a_b: "reads" }]],
  ["a read that was a write in between", false, [{ a_b: "reads" }, { a_b: "adds" }, { a_b: "reads" }]],
])("%s is believed: %s", (_what, isRead, listings) => {
  expect(after(...listings).get("a_b").isRead).toBe(isRead);
});

it("keeps no tool past its limits, and still follows those that it has", () => {
  const many = Object.fromEntries(
    Array.from({ length: 20_000 }, (_, index) => [`t${index}`, "reads" as const]),
  );
  const seen = after(many, { extra: "reads", t0: "writes" });
  expect([seen.has("extra"), seen.get("t0").isRead]).toEqual([false, false]);
  expect(after({ ["n".repeat(257)]: "reads" }).size).toBe(0);
});

it.each<[Amendment, Claim, Claim, boolean]>([
  ["always_allow", "destroys", "destroys", true],
  ["always_allow", "destroys", "adds", true],
  ["always_allow", "adds", "destroys", false],
  ["always_allow", "adds", "writes", false],
  ["always_allow", "nothing", "destroys", false],
  ["always_allow", "reads", "nothing", false],
  ["read_only", "nothing", "nothing", true],
  ["read_only", "nothing", "reads", true],
  ["read_only", "nothing", "adds", false],
  ["read_only", "writes", "writes", false],
  ["read_only", "writes", "nothing", false],
])("%s, given when a tool claimed %s, covers one that claims %s: %s", (amendment, claim, now, holds) => {
  expect(claimOf(HINTS[now])).toBe(now);
  expect(approvalCovers({ amendment, claim, digest: "d" }, { ...HINTS[now], digest: "d" }, undefined)).toBe(
    holds,
  );
});

it("binds an amendment with no digest to the stored definition, and to the hints that are next seen", () => {
  const seen = after({ t: undefined }, { t: "writes" }).get("t");
  const holds = (digest: string, claim: Claim) =>
    approvalCovers({ amendment: "always_allow" }, { ...HINTS[claim], digest }, seen);
  expect([holds("d0", "writes"), holds("d1", "writes"), holds("d0", "destroys")]).toEqual([
    true,
    false,
    false,
  ]);
});

it("does not take hints that came after a decision opened for those that were shown", () => {
  const seen = after({ t: "nothing" }, { t: "destroys" }).get("t");
  expect([claimShownAt(1, seen), claimShownAt(3, seen)]).toEqual(["reads", "destroys"]);
});
