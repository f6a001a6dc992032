import { expect, test } from "vitest";
import { limitsOf, tightenPolicy } from "./client-rules.ts";

function denied(text: string, server: string): string {
  const { mode, tools, deniedPattern } = limitsOf([{ mode: "deny", text }], server);
  return mode === "deny" ? "all" : deniedPattern ? "a pattern" : [...tools.keys()].join() || "nothing";
}

test.each([
  ["mcp__db", "db", "all"],
  ["mcp__db__*", "db", "all"],
  ["mcp__*", "db", "all"],
  ["*", "db", "all"],
  ["mcp__d*__*", "db", "all"],
  ["mcp__my_db_v2", "my db.v2", "all"],
  ["mcp__db__drop", "db", "drop"],
  ["mcp__db__drop(*)", "db", "drop"],
  ["mcp__*__drop", "db", "drop"],
  ["mcp__a__b__drop", "a__b", "drop"],
  ["mcp__a___drop", "a_", "drop"],
  ["mcp__db__drop_*", "db", "a pattern"],
  ["mcp__*drop*", "db", "a pattern"],
  ["mcp__db", "db2", "nothing"],
  ["mcp__db2__drop", "db", "nothing"],
  ["mcp__*prod*__drop", "db", "nothing"],
  ["Bash(*)", "db", "nothing"],
  ["Web*", "db", "nothing"],
  ["Mcp(db:drop)", "db", "drop"],
  ["Mcp(*:*)", "db", "all"],
  ["Mcp(mail:drop)", "db", "nothing"],
])("denying %s denies, of the server %j, %s", (text, server, expected) => {
  expect(denied(text, server)).toBe(expected);
});

test("a rule raises every spelling of its tool, and lowers nothing", () => {
  const limits = limitsOf(
    [
      { mode: "deny", text: "mcp__db__table_drop" },
      { mode: "hil", text: "mcp__db__wipe_all" },
      { mode: "hil", text: "mcp__db__get_*" },
    ],
    "db",
  );
  const tools = {
    "table.drop": { approvalMode: "auto" },
    wipeAll: { approvalMode: "deny" },
    list: { approvalMode: "auto", effect: "read" },
  } as const;

  expect(tightenPolicy({ approvalMode: "writes", tools }, limits)).toEqual({
    approvalMode: "hil",
    tools: {
      "table.drop": { approvalMode: "deny" },
      table_drop: { approvalMode: "deny" },
      wipeAll: { approvalMode: "deny" },
      list: { approvalMode: "hil", effect: "read" },
    },
  });
});

test("a rule on arguments does not lift a client's asking", () => {
  const tools = { drop: { rules: [{ when: "true", approvalMode: "auto" }] } };
  const limits = { mode: "auto", tools: new Map([["drop", "hil"]]) };
  expect(tightenPolicy({ approvalMode: "auto", tools }, limits).tools.drop?.rules).toEqual([
    { when: "true", approvalMode: "hil" },
  ]);
});
