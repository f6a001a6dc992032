import { expect, test } from "vitest";
import { asksWhatIsAvailable, otherToolsOf } from "./listings.ts";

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

test("a server's other tools are named together or not at all, but never a denied one", () => {
  const serverOf = (name, names) => ({
    name,
    tools: names.map((tool) => ({
      id: `${name}:${tool}`,
      name: tool,
      verdict: tool === "reset" ? "deny" : "ask",
    })),
  });
  const many = Array.from({ length: 23 }, (_, index) => `t${index}`);
  const servers = [
    serverOf("git", ["add", "commit", "log", "reset"]),
    serverOf("large", many),
    serverOf("time", ["now"]),
    serverOf("db", ["read", "write"]),
  ];
  expect(otherToolsOf(servers, [{ id: "git:commit" }, { id: "time:now" }, { id: "db:write" }])).toEqual({
    otherTools: [
      { server: "git", names: ["add", "log"] },
      { server: "db", names: ["read"] },
    ],
  });
});
