import fc from "fast-check";
import { expect, test } from "vitest";
import {
  bytesOf,
  giveWayIfLarge,
  jsonLengthUpTo,
  jsonParts,
  jsonSlices,
  SLICE_CHARS,
  Slicer,
} from "./slicing.ts";

test("a length is exact up to its bound, and infinite past it", () => {
  const property = fc.property(fc.jsonValue(), fc.nat(60), (value, charsMax) => {
    const { length } = JSON.stringify(value);
    expect(jsonLengthUpTo(value, charsMax)).toBe(length > charsMax ? Infinity : length);
    expect(jsonLengthUpTo(value, length)).toBe(length);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test("measuring a large value does not walk all of it", () => {
  const unread = {
    get text() {
      throw new Error("It was read.");
    },
  };
  expect(jsonLengthUpTo([unread, "x".repeat(200)], 100)).toBe(Infinity);
});

test("only large values, and pieces that are large together, cause a pause", async () => {
  expect(giveWayIfLarge({ text: "short" })).toBeUndefined();
  expect(giveWayIfLarge({ text: "x".repeat(SLICE_CHARS) })).toBeInstanceOf(Promise);
  const slicer = new Slicer();
  expect(slicer.spend(SLICE_CHARS)).toBeUndefined();
  expect(slicer.spend(1)).toBeInstanceOf(Promise);
  await slicer.pause;
  expect(slicer.spend(1)).toBeUndefined();
});

test("the parts of a value's JSON join to what JSON.stringify gives, however small they are", () => {
  const odd = [
    undefined,
    { a: undefined, b: "😀😀\ud83d" },
    JSON.rawJSON("12345678901234567890"),
    new Date(0),
  ];
  const property = fc.property(fc.jsonValue({ stringUnit: "binary" }), fc.nat(20), (value, chars) => {
    expect([...jsonParts([value, odd], chars + 1)].join("")).toBe(JSON.stringify([value, odd]));
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});

test("a large text is printed and encoded in slices that split no character", async () => {
  const text = `x${"😀".repeat(SLICE_CHARS)}`;
  const slices = await Array.fromAsync(jsonSlices({ text }));
  expect(slices.length).toBeGreaterThan(1);
  expect(slices.join("") === JSON.stringify({ text })).toBe(true);
  expect((await bytesOf(text)).equals(Buffer.from(text))).toBe(true);
});
