import { expect, it } from "vitest";
import { previewOf } from "./past-calls.ts";

it("leaves a small value as it is", () => {
  const value = JSON.parse('{"__proto__": [1, null, {"a": "é"}], "b": false}');
  expect(JSON.stringify(previewOf(value))).toBe(JSON.stringify(value));
});

it("keeps the start of a long list, whole identifiers, and the fields after a huge one", () => {
  const ids = Array.from({ length: 50_000 }, (_, at) => `id-${at}`);
  const preview = previewOf({ body: "x".repeat(1_000_000), next: "cursor", ids });
  expect(preview).toEqual({ next: "cursor", ids: ids.slice(0, preview.ids.length) });
  expect(preview.ids.length).toBeGreaterThan(100);
  expect(JSON.stringify(preview).length).toBeLessThan(10_000);
});

it("a preview keeps a 64-bit id whole", () => {
  const preview = previewOf({ rows: [{ id: JSON.rawJSON("9007199254740993") }] });
  expect(JSON.stringify(preview)).toBe(`{"rows":[{"id":9007199254740993}]}`);
});
