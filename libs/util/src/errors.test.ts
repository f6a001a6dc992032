import { expect, test } from "vitest";
import { causeOf, messageOf, messageWithCauses } from "./errors.ts";

const refused = new AggregateError([new RangeError("connect ECONNREFUSED ::1:80")]);
const failedFetch = new TypeError("fetch failed", { cause: refused });

test.each([
  ["text", "text"],
  [null, "null"],
  [failedFetch, "fetch failed"],
  [refused, "connect ECONNREFUSED ::1:80"],
  [new AggregateError([]), "AggregateError"],
  [Object.assign(new Error(), { code: "EPIPE" }), "EPIPE"],
])("%s has a message", (thrown, message) => {
  expect(messageOf(thrown)).toBe(message);
});

test("causes are told and found", () => {
  expect(messageWithCauses(failedFetch)).toBe("fetch failed (connect ECONNREFUSED ::1:80)");
  expect([causeOf(failedFetch, AggregateError), causeOf(failedFetch, SyntaxError)]).toEqual([
    refused,
    undefined,
  ]);
});
