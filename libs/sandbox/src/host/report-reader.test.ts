import { DEFAULT_LIMITS } from "@reprise/contracts";
import { describe, expect, test } from "vitest";
import { ReportReader } from "./report-reader.ts";

describe("a report that breaks the protocol is fatal, and asks for nothing", () => {
  const call = (id: string) => ({ kind: "call", id, path: ["s", "t"], args: {} });
  const report = (fields: object) =>
    JSON.stringify({ requests: [], logs: [], progress: [], counts: {}, elapsedMs: 0, ...fields });

  test.each([
    "not JSON",
    report({ requests: [{ ...call("2"), args: [] }] }),
    report({ requests: [call("1")] }),
    report({ requests: [call("2"), call("3")] }),
    report({ outcome: { kind: "value", value: 2 } }),
    report({ logs: ["x".repeat(11)] }),
    report({ counts: { n0: -1 } }),
    report({ fatal: { name: "E", message: "", details: [[[[[[[[[]]]]]]]]] } }),
  ])("%s", (text) => {
    const reader = new ReportReader({ ...DEFAULT_LIMITS, calls: 2, logBytes: 10, nestingDepth: 2 });
    expect(
      reader.read(report({ requests: [call("1")], outcome: { kind: "value", value: 1 } })).fatal,
    ).toBeUndefined();
    expect(reader.read(text)).toMatchObject({ requests: [], fatal: { name: "SandboxError" } });
  });
});
