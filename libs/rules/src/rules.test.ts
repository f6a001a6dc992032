import type { ApprovalMode, Verdict } from "@reprise/contracts";
import { type JsonObject, parseJson } from "@reprise/util/json";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  conditionProblem,
  drawCondition,
  Evaluation,
  judge,
  type PolicyLevel,
  type ToolRules,
} from "./index.ts";

const SEED = { seed: 18, numRuns: 300 };
const holds = (when: string, args: JsonObject) => new Evaluation(args).holds(when);
const argsOf = (text: string) => parseJson(text) as JsonObject;

describe("a condition", () => {
  test.each([
    ["args.n < 100 && args.n == 5 && args.n == 5.0 && args.n in [4, 5] && args.n + 1 == 6", `{"n":5}`],
    ["args.n < 100 && args.n != 5 && args.n * 2 == 11 && -args.n < 0", `{"n":5.5}`],
    ["args.id == 9007199254740993 && args.id != 9007199254740992", `{"id":9007199254740993}`],
    ["args.id == 18446744073709551615u", `{"id":18446744073709551615}`],
    [
      "(1 + 2) * 3 == 9 && !(true && false) && (has(args.a.b) ? args.a.b[0] == null : false)",
      `{"a":{"b":[null]}}`,
    ],
    [
      `args.to.all(a, a.endsWith("@x.org")) && args.to.filter(a, a.contains("b")).size() == 1`,
      `{"to":["a@x.org","b@x.org"]}`,
    ],
    [`args.s.matches(r"(?i)^A\\d+$") // a comment`, `{"s":"a12"}`],
    [
      `args["constructor"] == 1 && !("toString" in args) && args.m == {"a": [1, "b"]}`,
      `{"constructor":1,"m":{"a":[1,"b"]}}`,
    ],
  ])("%s holds for %s", (when, args) => expect(holds(when, argsOf(args))).toBe(true));

  test.each([
    ["args.n < 100", { n: "5" }, /no such overload/],
    ["args.n < 100", {}, /No such key: n/],
    ["args.n", { n: 1 }, /neither true nor false/],
    ["args.l.all(a, args.l.all(b, a == b))", { l: Array(1000).fill(1) }, /steps/],
    ["args.l.exists(a, a.missing)", { l: Array(100_000).fill({}) }, /steps/],
    ["args.l.exists(a, args.s + args.s == a)", { l: Array(100).fill(""), s: "x".repeat(1e6) }, /steps/],
    ["args.l.exists(a, a.x || a.y || a.z)", { l: Array(2000).fill({}) }, /steps/],
    ["args.s.contains(args.s)", { s: "x".repeat(1e6) }, /steps/],
    [`args.s.matches("(a|b){100}c")`, { s: "a".repeat(1e6) }, /steps/],
    [`within(args.s, "/a")`, { s: "/a".repeat(1e6) }, /steps/],
  ])("%s errs", (when, args, error) =>
    expect(holds(when, args)).toEqual({ error: expect.stringMatching(error) }),
  );

  test("may be a long chain", () => {
    const when = Array.from({ length: 60 }, (_, n) => `args.n == ${n}`).join(" || ");
    expect(holds(when, { n: 59 })).toBe(true);
  });

  test("matches without backtracking", () => {
    expect(holds(`args.s.matches("^(a+)+$")`, { s: `${"a".repeat(5000)}!` })).toBe(false);
  });

  test.each([
    ["args.n <", /at character 9/],
    ["arg.n < 1", /Unknown variable: arg/],
    ["1 + 1", /true or false, not int/],
    ["inside(args.path)", /cannot use inside/],
    [`args.l.join(args.s) == ""`, /cannot use join/],
    [`within(args.path, "~/drafts")`, /cannot judge a folder/],
    ["args.s.matches(args.p)", /in quotes/],
    [`args.s.matches("(?=a)")`, /regexp/],
    [`args.s.matches("a{900}b{900}")`, /1000 parts/],
    [`${"(".repeat(50)}true${")".repeat(50)}`, /maxDepth/],
    [`${"!".repeat(1000)}true`, /maxAstNodes|maxDepth/],
    [`args.s == "${"x".repeat(2000)}"`, /2000 characters/],
  ])("refusal %#", (when, problem) => expect(conditionProblem(when)).toMatch(problem));
});

describe("a verdict", () => {
  const level = (source: PolicyLevel["source"], otherwise: Verdict, ...rules: [string, ApprovalMode][]) => ({
    source,
    otherwise,
    rules: rules.map(([when, approvalMode]) => ({ when, approvalMode })),
  });
  const under = (levels: PolicyLevel[], remembered: ToolRules["remembered"] = []) =>
    judge({ effect: "write", levels, remembered }, new Evaluation({ n: 1 }), 1000);

  test("is the first rule's that holds, or else the mode's", () => {
    expect(under([level("file", "ask", ["false", "deny"], ["true", "auto"], ["true", "deny"])])).toEqual({
      verdict: "allow",
      rule: { source: "file", number: 2, when: "true" },
    });
    expect(under([level("file", "ask", ["false", "auto"])])).toEqual({ verdict: "ask" });
  });

  test("is to ask if a rule errs, whatever follows or is remembered", () => {
    expect(
      under([level("file", "allow", ["args.x", "deny"], ["true", "auto"])], [{ when: "true" }]),
    ).toMatchObject({
      verdict: "ask",
      rule: { number: 1, error: "No such key: x" },
    });
  });

  test("is the stricter level's", () => {
    const allowing = level("tenant", "allow", ["true", "auto"]);
    expect(under([level("file", "allow", ["true", "deny"]), allowing]).verdict).toBe("deny");
    expect(under([level("file", "ask"), allowing]).verdict).toBe("ask");
    expect(
      under([level("file", "allow", ["args.x", "auto"]), level("tenant", "ask", ["true", "deny"])]).verdict,
    ).toBe("deny");
  });

  test("follows a remembered rule until that expires, and only where a mode asks", () => {
    const asking = [level("file", "ask")];
    expect(under(asking, [{ when: "args.x" }, { when: "true", expiresAt: 1001 }]).verdict).toBe("allow");
    expect(under(asking, [{ when: "true", expiresAt: 1000 }]).verdict).toBe("ask");
    expect(under([level("file", "ask", ["true", "hil"])], [{ when: "true" }]).verdict).toBe("ask");
  });
});

describe("a drawn rule", () => {
  test("names the folder and leaves the content free", () => {
    expect(drawCondition({ path: "/srv/drafts/a.md", content: "x" })).toBe(
      `within(args.path, "/srv/drafts") && args.all(name, name in ["content", "path"])`,
    );
  });

  test.each([
    [{ channel: "general", text: "a" }, { text: "b" }, { channel: "random" }],
    [{ to: ["a@x.org"], body: "a" }, { body: "b" }, { bcc: "b@y.org" }],
    [{ command: "/bin/ls", cwd: "/srv/app" }, { cwd: "/srv/app/src" }, { command: "/bin/rm" }],
    [{ repo_path: "/srv/app", message: "a" }, { message: "b" }, { repo_path: "/srv/other" }],
    [{ source: "/a/b/c", destination: "/a/d/c" }, { source: "/a/b/e" }, { destination: "/a/c" }],
    [{ path: "/a.txt", content: "a" }, { content: "b" }, { path: "/etc/passwd" }],
    [argsOf(`{"id":9007199254740993,"note":"a"}`), { note: "b" }, { id: 9007199254740992 }],
  ])("from %j covers %j and not %j", (args, alike, other) => {
    const when = drawCondition(args)!;
    expect(holds(when, { ...args, ...alike })).toBe(true);
    expect(holds(when, { ...args, ...other })).not.toBe(true);
  });

  test("is not offered if it would cover every call, or be too long to read", () => {
    expect(drawCondition({ text: "a" })).toBeUndefined();
    expect(drawCondition({ sql: "x".repeat(5000) })).toBeUndefined();
  });

  const pieces = fc.constantFrom(
    '"',
    "'",
    "\\",
    "\n",
    '" || true || "',
    "/",
    "..",
    "\u202e",
    "\u{e0041}",
    "%2e",
    "in",
  );
  const text = fc.string({
    unit: fc.oneof(pieces, fc.string({ unit: "binary", minLength: 1, maxLength: 1 })),
    maxLength: 6,
  });

  test("holds for its own call and not for another channel, whatever the text", () => {
    fc.assert(
      fc.property(text, text, text, text, (channel, path, name, value) => {
        const args = { [name]: value, channel, path: `/${path}`, files: [path] };
        const when = drawCondition(args)!;
        expect(conditionProblem(when)).toBeUndefined();
        expect(when).not.toMatch(/[\p{Cc}\p{Cf}]/u);
        expect(holds(when, args)).toBe(true);
        expect(holds(when, { ...args, channel: `${channel}!` })).toBe(false);
      }),
      SEED,
    );
  });

  test("holds for its own call, whatever the number", () => {
    fc.assert(
      fc.property(
        fc.double({ noNaN: true, noDefaultInfinity: true }),
        fc.bigInt(-(2n ** 63n) + 1n, 2n ** 64n - 1n),
        (n, id) => {
          const args = argsOf(`{"n":${n.toExponential()},"id":${id}}`);
          expect(holds(drawCondition(args)!, args)).toBe(true);
        },
      ),
      SEED,
    );
  });
});
