import { type JsonObject, parseJson } from "@reprise/util/json";
import { expect, test } from "vitest";
import { editOf } from "./edits.ts";

const LONG = "x".repeat(5000);

test.each<[JsonObject, JsonObject, string]>([
  [
    { body: LONG, lines: [{ amount: 500 }] },
    { body: LONG, lines: [{ amount: 50 }] },
    "lines[0].amount is 50 instead of 500.",
  ],
  [{ cc: "ana" }, { dry: true }, "cc is left out; dry is added as true."],
  [
    { body: `${LONG} pay 500` },
    { body: `${LONG} pay 50` },
    'x pay 50" instead of […] xxxxxxxxxxxxx pay 500".',
  ],
  [
    { id: parseJson("1152921504606847123") },
    { id: parseJson("1152921504606847124") },
    "id is 1152921504606847124 instead of 1152921504606847123.",
  ],
  [{ ids: Array(10).fill(1) }, { ids: Array(10).fill(2) }, "ids[7] is 2 instead of 1; and 2 more."],
])("an edit is told by its differences: %#", (requestedArgs, args, told) => {
  expect(editOf({ tool: "bank:pay", args, requestedArgs }).text.slice(-told.length)).toBe(told);
});
