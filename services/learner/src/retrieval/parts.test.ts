import { expect, test } from "vitest";
import { blendParts, partsOfIntent } from "./parts.ts";

test.each([
  ["List the open tickets", []],
  ["Search the Next.js docs", []],
  ["Find salt and pepper", []],
  ["Stage the change and commit", ["Stage the change", "commit"]],
  ["Export the orders to /srv/git-log/orders.csv", ["Export the orders to a csv file", "write file"]],
  ["Import orders.csv, then count them", ["Import a csv file", "count them", "read file"]],
  ["Put the totals in a.md", ["Put the totals in a md file", "write file"]],
  ["Change the port in a.json", ["Change the port in a json file", "edit file"]],
  ["Back up a.json", ["Back up a json file", "read file", "write file"]],
  ["Summarise a.log", ["Summarise a log file", "read file"]],
  ["Summarise it in a.pptx", ["Summarise it in a pptx file"]],
  ["Get the creation time of a.md", ["Get the creation time of a md file"]],
  ["Translate https://www.example.org/delete/a.html", ["Translate example.org URL"]],
])("the parts of %j", (intent, parts) => {
  expect(partsOfIntent(intent)).toEqual(parts);
});

const orderOf = (scores) => [...scores.keys()].sort((a, b) => scores[b] - scores[a]);
const whole = Float64Array.of(0.6, 0.55, 0.5, 0.45, 0.1);

test("a part's clear answer passes the runners-up of a part that scores higher", () => {
  const quiet = Float64Array.of(0, 0, 0, 0, 0.35);
  expect(orderOf(blendParts(whole, [whole, quiet]))).toEqual([0, 4, 1, 2, 3]);
});

test("a part that says the same as the whole, or fits no tool, changes nothing", () => {
  blendParts(whole, [whole]).forEach((score, at) => expect(score).toBeCloseTo(whole[at]));
  expect(orderOf(blendParts(whole, [new Float64Array(5)]))).toEqual(orderOf(whole));
});
