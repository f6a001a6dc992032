import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson, isJsonObject, nestsDeeperThan, parseJson, withRoundedIntegers } from "./json.ts";

test("any integer is printed with the digits that it was parsed from", () => {
  fc.assert(
    fc.property(fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n }), (integer) => {
      for (const text of [`${integer}`, `[${integer},${integer}]`, `{"id":${integer}}`]) {
        expect(canonicalJson(parseJson(text))).toBe(text);
      }
    }),
    { seed: 1 },
  );
});

test("what JSON.stringify has written comes back as plain values", () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.double({ noNaN: true }), fc.jsonValue())), (value) => {
      const text = JSON.stringify([2 ** 60, value]);
      expect(parseJson(text)).toEqual(JSON.parse(text));
    }),
    { seed: 1 },
  );
});

test("an exact integer is a scalar, and can be rounded", () => {
  const id = parseJson("1152921504606847123");
  expect([isJsonObject(id), nestsDeeperThan([id], 1)]).toEqual([false, false]);
  expect(withRoundedIntegers({ id })).toEqual({ id: 2 ** 60 + 256 });
});
