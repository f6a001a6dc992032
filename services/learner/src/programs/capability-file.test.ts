import { capability } from "@reprise/contracts";
import { describe, expect, test } from "vitest";
import { exportFile } from "../capabilities/export-file.ts";
import { readCapabilityFile } from "./capability-file.ts";
import { generalize } from "./generalize.ts";

const fileOf = (entry: object): string =>
  JSON.stringify({
    format: 1,
    capabilities: [{ name: "one", intent: "do it", code: "return args.a;", ...entry }],
  });

describe("a file of capabilities", () => {
  test.each([
    [
      "return await mcp.a.b({ id: 9007199254740993n, on: 'no', day: '2026-01-02', n: '007', all: [1.5, 2] });",
      {},
    ],
    ["const text: string = `a\n\n  b: #c \n\t---\n`;\r\n// é 日本\nreturn text + args.more;", {}],
    ["return await mcp.a.b({ password: 'hunter22', text: 'x\\r\\ny ' });", {}],
    ["return await mcp.a.b(args);", { nothing: null, deep: { "a: b": [{}] } }],
  ])("gives back the program that was exported: %j", async (source, args) => {
    const { code, fingerprint, parameters } = generalize(source, args);
    const fields = { name: "one", version: 1, intent: "yes: #1", tools: [], status: "active", fromRun: "r" };
    const stored = capability.parse({ ...fields, code, parameters });
    const file = await exportFile([stored], { capabilities: [stored], otherVersions: [] }, false);
    expect(file).not.toContain("hunter22");
    for (const saved of [file, `\uFEFF${file.replaceAll("\n", "\r\n")}`]) {
      expect(readCapabilityFile(saved).programs).toMatchObject([
        { intent: "yes: #1", code: code.replaceAll("\r", ""), fingerprint, parameters, notes: [] },
      ]);
    }
  });

  test("has its parameters worked out from the code, and keeps no secret", () => {
    const parameters = [
      { name: "a", type: "string", default: 1 },
      { name: "unread", default: 2 },
      { name: "token", default: "hunter22" },
    ];
    const [program] = readCapabilityFile(
      fileOf({ parameters, code: "return [args.a, args.token, args.b];" }),
    ).programs;
    expect(program.parameters).toEqual([
      { name: "a", type: "number", default: 1 },
      { name: "token", type: "string" },
      { name: "b", type: "unknown", optional: true },
    ]);
    expect(program.notes).toHaveLength(2);
  });

  test.each([
    ["", "not a file of capabilities"],
    ["format: 2", "has format 2"],
    ["format: 1\ncapabilities:\n\t- name: a", "line 3"],
    ["format: 1\ncapabilities: &a [*a]", "Alias"],
    [fileOf({ approved: true }), `capabilities[0] (one): Unrecognized key: "approved"`],
    [fileOf({ name: "two words" }), "A name has up to 64"],
    [fileOf({ code: "return (;" }), "one: "],
    [fileOf({ code: "await mcp.a.b({ password: 'hunter22' });" }), "looks like a secret"],
    [fileOf({ otherVersions: Array(200).fill({ intent: "a", code: "1" }) }), "may have 200"],
  ])("is refused with the cause: %#", (text, cause) => {
    expect(readCapabilityFile(text).problems).toEqual([expect.stringContaining(cause)]);
  });
});
