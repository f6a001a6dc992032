import { expect, test } from "vitest";
import { asksWhatIsAvailable } from "./listings.ts";

test.each([
  ["what is available?", true],
  ["Which MCP servers do I have", true],
  ["list all tools", true],
  ["what can you do", true],
  ["list available meeting rooms", false],
  ["restart the servers", false],
  ["list", false],
  ["列出文件", false],
])("%j asks what is available: %s", (intent, expected) => {
  expect(asksWhatIsAvailable(intent)).toBe(expected);
});
