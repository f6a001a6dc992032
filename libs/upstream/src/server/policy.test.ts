import fc from "fast-check";
import { expect, it } from "vitest";
import { matchRules, type PolicyFacts, effectivePolicyOf, stricterPolicyOf } from "./policy.ts";

const NOTHING: PolicyFacts = { serverMode: undefined, rule: undefined, hint: "read", amendment: undefined };

it.each<[Partial<PolicyFacts>, string, string]>([
  [{}, "write", "ask"],
  [{ serverMode: "hil" }, "read", "ask"],
  [{ serverMode: "writes" }, "read", "allow"],
  [{ serverMode: "writes", hint: "idempotent" }, "write", "ask"],
  [{ serverMode: "auto", hint: "idempotent" }, "write", "allow"],
  [{ serverMode: "writes", hint: "write", rule: { effect: "idempotent" } }, "idempotent", "ask"],
  [{ amendment: "read_only", hint: "write", declaresWrite: true }, "write", "ask"],
  [{ amendment: "read_only", hint: "write", declaresWrite: true, serverMode: "auto" }, "write", "allow"],
  [{ serverMode: "writes", rule: { effect: "write" } }, "write", "ask"],
  [{ serverMode: "auto", hint: "write" }, "write", "allow"],
  [{ serverMode: "auto", rule: { approvalMode: "hil" } }, "read", "ask"],
  [{ serverMode: "deny", rule: { approvalMode: "writes" } }, "read", "allow"],
  [{ amendment: "always_allow" }, "write", "allow"],
  [{ amendment: "read_only", hint: "write" }, "read", "allow"],
  [{ amendment: "read_only", hint: "write", serverMode: "hil" }, "read", "ask"],
  [{ amendment: "read_only", serverMode: "writes", rule: { effect: "write" } }, "write", "ask"],
])("rules %j a %s to %s", (facts, effect, verdict) => {
  expect(effectivePolicyOf({ ...NOTHING, ...facts })).toEqual({ effect, verdict });
});

it("denies exactly when the narrowest rule does, and reuses only a read's result", () => {
  const maybe = <const Value>(...values: Value[]) => fc.constantFrom(undefined, ...values);
  const mode = maybe("auto", "writes", "hil", "deny");
  const facts = fc.record({
    serverMode: mode,
    rule: fc.record({
      approvalMode: mode,
      effect: maybe("read", "idempotent", "write"),
      cacheTtlMs: fc.constant(5),
    }),
    hint: fc.constantFrom("read", "idempotent", "write"),
    amendment: maybe("always_allow", "read_only"),
  });
  fc.assert(
    fc.property(facts, (given) => {
      const { verdict, effect, cacheTtlMs } = effectivePolicyOf(given);
      expect(verdict === "deny").toBe((given.rule.approvalMode ?? given.serverMode) === "deny");
      expect(cacheTtlMs !== undefined).toBe(effect === "read");
    }),
    { seed: 1, numRuns: 1000 },
  );
});

it("lets a rule's exact name win over an alias, in either order", () => {
  const [exact, alias] = [{ move_file: { effect: "read" } }, { moveFile: { effect: "write" } }] as const;

  for (const tools of [
    { ...exact, ...alias },
    { ...alias, ...exact },
  ]) {
    expect(
      matchRules({ approvalMode: "auto", tools }, [{ name: "move_file" }]).rules.get("move_file"),
    ).toEqual({ effect: "read" });
  }
});

it("lets an ambiguous rule hold back every tool that it could mean, and allow none", () => {
  const tools = [{ name: "move_file" }, { name: "move-file" }, { name: "other" }];
  const rulesUnder = (approvalMode) =>
    Object.fromEntries(
      matchRules({ approvalMode: "writes", tools: { moveFile: { approvalMode } } }, tools).rules,
    );

  expect(rulesUnder("deny")).toEqual({
    move_file: { approvalMode: "deny" },
    "move-file": { approvalMode: "deny" },
  });
  expect(rulesUnder("auto")).toEqual({});
  const rule = { approvalMode: "writes", effect: "write" } as const;
  expect(
    matchRules({ approvalMode: "auto", tools: { moveFile: rule } }, tools).rules.get("move_file"),
  ).toEqual(rule);
});

it("never lets a tenant's own policy loosen the file's, nor ignores its denial", () => {
  const mode = fc.constantFrom("auto", "writes", "hil", "deny");
  const effect = fc.constantFrom("read", "idempotent", "write");
  const side = fc.record({
    serverMode: mode,
    rule: fc.record({ approvalMode: mode, effect }, { requiredKeys: [] }),
  });
  const shared = fc.record({
    hint: effect,
    amendment: fc.constantFrom(undefined, "always_allow", "read_only"),
  });
  const rank = (word: string) => "allow ask deny read idempotent write".indexOf(word);
  const property = fc.property(side, side, shared, (file, own, tool) => {
    const alone = effectivePolicyOf({ ...file, ...tool });
    const both = stricterPolicyOf({ ...file, ...tool }, { ...own, ...tool });
    expect(rank(both.verdict)).toBeGreaterThanOrEqual(rank(alone.verdict));
    expect(rank(both.effect)).toBeGreaterThanOrEqual(rank(alone.effect));
    if ((own.rule.approvalMode ?? own.serverMode) === "deny") expect(both.verdict).toBe("deny");
    expect(stricterPolicyOf({ ...file, ...tool }, { ...file, ...tool })).toEqual(alone);
  });
  fc.assert(property, { seed: 8, numRuns: 1000 });
});

it("keeps the rules on arguments that hold a tool back when its name comes to fit two", () => {
  const [allowing, denying] = [
    { when: "args.a", approvalMode: "auto" },
    { when: "args.b", approvalMode: "deny" },
  ];
  const policy = { approvalMode: "auto", tools: { moveFile: { rules: [allowing, denying] } } };
  const { rules } = matchRules(policy, [{ name: "move_file" }, { name: "move-file" }]);
  expect([...rules.values()]).toEqual([{ rules: [denying] }, { rules: [denying] }]);
});
