import fc from "fast-check";
import { expect, test } from "vitest";
import { compress, payloadOf } from "./compression.ts";

const BATCH = `{"hash":"","body":{"format":2,"events":[${'{"type":"call.sent","call":"1","at":1},'.repeat(5)}{"type":"run.traced"}]}}`;
const STORED = "I5AYcMYmdgOJtHeAlSF1KEBBAAA=";

test("any text comes back as it was, and is counted by its own size", () => {
  const property = fc.property(fc.string({ unit: "grapheme", minLength: 200 }), (text) => {
    const stored = compress("run.journal", text);
    expect([payloadOf(stored), stored.text_bytes]).toEqual([text, Buffer.byteLength(text)]);
  });
  fc.assert(property, { seed: 1 });
});

test("a batch that draws on the dictionary comes back whole, short or long", () => {
  for (const text of [BATCH, BATCH.repeat(3), BATCH.repeat(30)]) {
    const stored = compress("run.journal", text);
    expect(payloadOf(stored)).toBe(text);
    expect(stored.payload.length).toBeLessThan(text.length / 3);
  }
});

test("a row that was stored earlier can still be read, so the dictionary has not changed", () => {
  expect(payloadOf({ payload: Buffer.from(STORED, "base64"), text_bytes: BATCH.length })).toBe(BATCH);
});
