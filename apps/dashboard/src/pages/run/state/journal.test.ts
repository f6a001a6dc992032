import { foldRun } from "@reprise/run";
import { story } from "@reprise/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { listingOf, nodesAt } from "../listing.ts";
import { extend, rewind } from "./journal.ts";

test("however a journal arrives, rewinding it gives the fold of its entries so far", () => {
  const events = story(Array.from({ length: 250 }, (_, n) => ({ type: "log.written", lines: [`${n}`] })));
  const place = fc.oneof(fc.constantFrom(0, 99, 100, 101, 200), fc.nat(events.length - 1));
  fc.assert(
    fc.property(place, place, (cut, entry) => {
      const journal = extend(extend(undefined, events.slice(0, cut + 1)), events.slice(cut + 1));
      const { state } = rewind(journal, entry);
      expect(state.logs.toArray()).toEqual(foldRun(events.slice(0, entry + 1)).logs.toArray());
    }),
    { seed: 1 },
  );
});

test("each task of a list is found at its lines", () => {
  const tasks = [
    { id: "a", tool: "s:t", args: { text: "1\n2" } },
    { id: "b", code: "1" },
  ];
  const { code, places } = listingOf({ kind: "tasks", tasks }, undefined);
  const textOf = ({ first, last }) =>
    code
      .split("\n")
      .slice(first - 1, last)
      .join("")
      .replace(/,$/, "");
  expect([...places.values()].map((lines) => JSON.parse(textOf(lines)))).toEqual(tasks);
});

test("a line picks the call on it, and not the loop around it", () => {
  const node = (id, first, last) => ({ id, range: { start: { line: first }, end: { line: last } } });
  const listing = listingOf({ kind: "code", code: "" }, { nodes: [node("loop", 1, 3), node("call", 2, 2)] });
  expect([1, 2, 4].map((line) => nodesAt(listing, line))).toEqual([["loop"], ["call"], []]);
});
