import { expect, test } from "vitest";
import { generalize } from "../programs/generalize.ts";
import { isFixedOnOther } from "./fixed-subject.ts";

const MOVE = "mcp.fs.move({ from: `/d/${a}`, to: '/d/' + b })";

function saved(code: string, intent = "") {
  const general = generalize(code, {});
  if (general.kind !== "general") throw new Error(general.reason);
  return {
    ...general,
    parameters: [...general.parameters],
    fixedTexts: general.reach.fixedTexts?.slice(),
    intent,
  };
}

test.each([
  [`await mcp.fs.move({ "from": "a.txt", to: "b.txt" }); return "done";`, []],
  [`const a = "a.txt", b = "b.txt"; console.log("moving"); await ${MOVE};`, ["a.txt", "b.txt", "/d/"]],
  [`for (const [a, b] of [["a.txt", "b.txt"]]) await ${MOVE};`, ["a.txt", "b.txt", "/d/"]],
  [`await Promise.all([["a.txt", "b.txt"]].map(([a, b]) => ${MOVE}));`, ["a.txt", "b.txt", "/d/"]],
  [`const move = (a, b) => ${MOVE}; await move("a.txt", "b.txt");`, ["/d/", "a.txt", "b.txt"]],
  [`await mcp.fs.write({ text: args.lines.join(", ") });`, []],
])("the texts that reach a call but are no parameters are found: %s", (code, texts) => {
  expect(saved(code).fixedTexts).toEqual(texts);
});

test.each([
  ["rename draft to final", "rename draft to final", false],
  ["rename draft to final", "please rename the draft as final", false],
  ["rename draft to final", "rename budget to final", true],
  ["rename draft to final", "rename a file", true],
  ["rename a file", "rename a file", false],
  ["rename a file", "rename the file draft.txt", false],
  ["rename a file", "rename the file budget.csv", true],
])("a rename with fixed names, saved as %j, is about something else than %j: %s", (own, asked, expected) => {
  const capability = saved(`const a = "draft.txt", b = "final.txt"; await ${MOVE};`, own);
  expect(isFixedOnOther(capability, asked)).toBe(expected);
});

test("a rename whose names are parameters fits any", () => {
  const capability = saved(`await mcp.fs.move({ from: "draft", to: "final" });`, "rename draft to final");
  expect(isFixedOnOther(capability, "rename a.txt to b.txt")).toBe(false);
});
