import { runView } from "@reprise/contracts";
import fc from "fast-check";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { toolsFor } from "../server/tools.ts";
import { discoveryReply } from "./discovery-reply.ts";
import { dryRunReply } from "./dry-run-reply.ts";
import { pageReply } from "./page-reply.ts";
import { runReply } from "./run-reply.ts";

const SEEDED = { seed: 20261225, numRuns: process.env.LONG ? 100 : 30 };
const CHARS = 4000;
const SETTINGS = { replyChars: CHARS, waitMs: 0, formatCommand: (verb, run) => `reprise ${verb} ${run}` };

const viewOf = (rest) => ({ id: "r", status: "completed", logs: [], pending: [], createdAt: 0, ...rest });
const replyTo = (rest, circumstances?) => runReply(viewOf(rest), SETTINGS, circumstances);

/** Long, and full of what grows when it is escaped or breaks when it is split. */
const text = fc
  .tuple(
    fc.string({ unit: fc.constantFrom("a", '"', "\u0001", "😀", "\n"), maxLength: 4 }),
    fc.constantFrom(1, 50, 3000),
  )
  .map(([unit, times]) => unit.repeat(times));
const value = fc.oneof(text, fc.array(text), fc.dictionary(text, text), fc.jsonValue());

test.each([
  ["error", "Fix the errors"],
  ["hint", "execute it without dryRun"],
])("a dry run with a diagnostic of severity %s says: %s", (severity, next) => {
  const preview = { calls: [], complete: true, diagnostics: [{ severity, message: "m", line: 1 }] };
  expect(dryRunReply(preview, CHARS, "").structuredContent.next).toContain(next);
});

test("the three tools take under 1,000 tokens, whatever the servers", () => {
  const words = fc.oneof(fc.string({ unit: "grapheme" }), fc.stringMatching(/^[a-z]{3,30}$/), fc.uuid());
  const server = fc.record({ name: words, about: words, tools: fc.nat() });
  const property = fc.property(fc.array(server, { maxLength: 200, size: "max" }), (servers) => {
    expect(countTokens(JSON.stringify(toolsFor(servers)))).toBeLessThan(1000);
  });
  fc.assert(property, SEEDED);
});

test("a result that is cut can be had whole in a program", () => {
  expect(replyTo({ result: "x".repeat(CHARS) }).structuredContent.next).toContain(
    'mcp.std.run_result({ run: "r" })',
  );
});

test("a capability that is asked for by its name comes with as much of its code as fits", () => {
  const textFor = (intent, code) =>
    discoveryReply({ tools: [], capabilities: [{ name: "tidy", signature: "s", code }] }, CHARS, intent)
      .content[0].text;
  expect(textFor("tidy up", "return 1;")).toBe("s");
  expect(textFor("tidy", "return 1;")).toBe("s\n// Its code:\nreturn 1;");
  expect(textFor("tidy", "work();".repeat(CHARS))).toMatch(/work\(\);.*\n.*mcp\.std\.cap_code/);
});

test("any run gives a bounded reply that is still a run view", () => {
  const decision = fc.record({
    id: fc.constant("d1"),
    kind: fc.constant("question"),
    audience: fc.constant("agent"),
    expiresAt: fc.nat(),
    question: text.map((one) => `${one}?`),
  });
  const views = fc.record(
    {
      status: fc.constantFrom("completed", "failed", "waiting"),
      result: value,
      logs: fc.array(text),
      pending: fc.array(decision, { maxLength: 60, size: "max" }),
      error: fc.record({ name: text, message: text, details: value, line: fc.constant(1) }),
      intent: text,
      proposal: value,
      results: fc.array(fc.record({ call: text, tool: text, value }), { maxLength: 2 }),
    },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(views, text, (view, long) => {
      const shown = replyTo(view, { code: long, note: long }).content[0].text;
      expect(shown.length).toBeLessThanOrEqual(CHARS);
      expect(runView.parse(JSON.parse(shown)).id).toBe("r");
    }),
    SEEDED,
  );
});

test("only what is too large is cut", () => {
  const { result, logs, cut } = replyTo({
    result: [1, 2],
    logs: Array(1000).fill("a line"),
  }).structuredContent;
  expect([result, logs, cut.map(({ path }) => path), cut[0].preview[0]]).toEqual([
    [1, 2],
    [],
    ["/logs"],
    "a line",
  ]);
});

describe("pages", () => {
  test("are bounded, split no character, and join to the whole", () => {
    fc.assert(
      fc.property(value, (result) => {
        let whole = "";
        let page = { nextOffset: 0 };
        while (page.nextOffset !== undefined) {
          const reply = pageReply(viewOf({ result }), "/result", page.nextOffset, CHARS);
          page = reply.structuredContent;
          expect(reply.content[0].text.length <= CHARS && page.text.isWellFormed()).toBe(true);
          whole += page.text;
        }
        expect(whole).toBe(page.format === "text" ? result : JSON.stringify(result));
      }),
      SEEDED,
    );
  });

  test("follow a JSON Pointer, and say what is there when it leads nowhere", () => {
    const page = (path, offset = 0) =>
      pageReply(viewOf({ result: { "a/b": [7], c: 1 } }), path, offset, CHARS);
    expect(page("/result/a~1b/0").structuredContent.text).toBe("7");
    expect(() => page("/result/constructor")).toThrow(/it has: a\/b, c\./);
    expect(() => page("/result/a~1b/3")).toThrow(/it has: 1 items/);
    expect(() => page("/result/c", 2)).toThrow(/past the end/);
  });
});

describe("media", () => {
  const image = (data, mimeType = "image/png") => ({ type: "image", data, mimeType });

  test("is attached in order, with its base64 as clients expect it", () => {
    const audio = { type: "audio", data: "aGk=", mimeType: "audio/wav" };
    const { content, structuredContent } = replyTo({ result: { charts: [image("aG\nk")], audio } });
    expect(content.slice(1)).toEqual([image("aGk="), audio]);
    expect(structuredContent.result).toEqual({
      charts: [image("(attachment 1)")],
      audio: { ...audio, data: "(attachment 2)" },
    });
  });

  test("that a client would refuse stays data", () => {
    const result = [image("not base64!"), image(""), image("aGk=", "text/html")];
    expect(replyTo({ result })).toMatchObject({ content: [{ type: "text" }], structuredContent: { result } });
  });

  test("is bounded too", () => {
    const { content, structuredContent } = replyTo({
      result: [image("AAAA".repeat(3e6)), ...Array(25).fill(image("aGk="))],
    });
    expect([content.length, structuredContent.result[0].data]).toEqual([
      21,
      expect.stringContaining("too much to attach"),
    ]);
  });
});

const failed = (name, message) => ({ status: "failed", error: { name, message } });

function afterWrites(counts: object) {
  const none = { total: 0, counts: {}, calls: [] };
  return { writes: { ...none, total: 1, counts }, takenOver: none, undos: none, unsent: none };
}

test("a run whose writes were all undone has nothing to continue", () => {
  const reply = replyTo({ ...failed("Error", ""), changes: afterWrites({ undone: 1 }) });
  expect(JSON.stringify(reply)).not.toContain("continues");
});

test.each([
  [{ status: "waiting", paused: true }, '"command":{"type":"resume"}'],
  [{ status: "waiting", pending: [{ id: "d1", kind: "question", audience: "person" }] }, "`reprise watch r`"],
  [
    { status: "waiting", pending: [{ id: "d1", kind: "checkpoint", audience: "agent" }] },
    '"answer":{"action":"approve"}',
  ],
  [{ status: "failed", error: { name: "TypeError", message: "The input of mcp.a.b must be" } }, "signature"],
  [failed("ReferenceError", 'There is no crm tool "a". The server is down: It exited.'), /^Try again later/],
  [failed("ReferenceError", 'There is no crm tool "a". Nearest: b.'), /^Find the exact name/],
  [failed("ReferenceError", "crm is not defined"), "mcp.server.tool(input)"],
  [{ status: "failed", error: { name: "PermissionError", message: "" } }, "do not try to get round it"],
  [failed("PermissionError", "The call to git:commit was rejected."), "do not try to get round it"],
  [
    failed("PermissionError", "The call to git:commit was rejected: Say why."),
    /^It was rejected.*Act on that reason/,
  ],
  [{ ...failed("constructor", ""), changes: afterWrites({ made: 1 }) }, /continues: "r"/],
  [{ status: "aborted", changes: afterWrites({ in_doubt: 1 }) }, /continues: "r"/],
  [{ ...failed("SyntaxError", ""), continues: "q" }, /continues: "r"/],
  [{ ...failed("Error", ""), continues: "q", continuedBy: "s" }, /^Run s has continued this one/],
])("the advice for %j", (view, advice) => {
  expect(replyTo(view).structuredContent.next).toMatch(advice);
});

test.each([
  ["const user = mcp.crm.user(); return user.name;", null, expect.stringContaining("await it")],
  ["const user = await mcp.crm.user(); return user.nickname;", null, undefined],
  ["return Object.keys(mcp);", [], expect.stringContaining("cannot be listed")],
])("the advice when %s gives %j", (code, result, advice) => {
  expect(replyTo({ result }, { code }).structuredContent.next).toEqual(advice);
});

test("a tool's own error is not put down to its signature", () => {
  expect(replyTo(failed("ToolError", "No such customer.")).structuredContent.next).toBeUndefined();
});

test("a suggestion with no draft shows only its reason", () => {
  const suggestion = { code: "", confidence: 0, rationale: "Too little evidence." };
  const { content } = discoveryReply({ tools: [], capabilities: [], suggestion }, CHARS);
  expect(content[0].text).toMatch(/^\/\/ Too little evidence\.$/m);
});

test("a server's other tools are named, unless there is a program to go by", () => {
  const found = { tools: [], capabilities: [], otherTools: [{ server: "git", names: ["add", "log"] }] };
  const textOf = (rest) => discoveryReply({ ...found, ...rest }, CHARS).content[0].text;
  expect(textOf({})).toContain("// The server git also has add, log.");
  expect(textOf({ example: { code: "return 1;" } })).not.toContain("also has");
});

test("any discovery gives a bounded reply of whole signatures", () => {
  const tool = fc.record({
    id: fc.string({ minLength: 1, maxLength: 200, size: "max" }),
    score: fc.nat(),
    signature: text,
    effect: fc.constant("write"),
    verdict: fc.constant("ask"),
    warnings: fc.array(text, { maxLength: 1 }),
  });
  const found = fc.record({
    tools: fc.array(tool, { maxLength: 100, size: "max" }),
    capabilities: fc.array(fc.record({ name: text, score: fc.nat(), signature: text })),
    suggestion: fc.record({ code: text, confidence: fc.constant(1), rationale: text }),
    notice: text,
    otherTools: fc.array(fc.record({ server: text, names: fc.array(text, { maxLength: 3 }) }), {
      maxLength: 3,
    }),
  });
  fc.assert(
    fc.property(found, (discovery) => {
      const { content, structuredContent } = discoveryReply(discovery, CHARS);
      expect(Math.max(content[0].text.length, JSON.stringify(structuredContent).length)).toBeLessThanOrEqual(
        CHARS,
      );
      for (const { signature } of structuredContent.tools)
        expect(discovery.tools.map((one) => one.signature)).toContain(signature);
    }),
    SEEDED,
  );
});
