import fc from "fast-check";
import { expect, it } from "vitest";
import { OVERSIZE_CODE } from "./errors.ts";
import { LineSplitter } from "./line-splitter.ts";

function split(text: string, chunkBytes: number, lineBytesMax: number): string[] {
  const [bytes, splitter] = [Buffer.from(text), new LineSplitter(lineBytesMax)];
  return Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, n) =>
    splitter.push(bytes.subarray(n * chunkBytes, (n + 1) * chunkBytes)),
  ).flat();
}

it("gives the same lines however the bytes are cut", () => {
  const lines = fc.array(fc.string({ unit: fc.constantFrom("a", "é", "陈", "😀", "\r") }));
  fc.assert(
    fc.property(lines, fc.integer({ min: 1, max: 9 }), (all, chunkBytes) => {
      expect(split(all.map((line) => `${line}\n`).join(""), chunkBytes, 1000)).toEqual(all);
    }),
    { seed: 1 },
  );
});

it("answers an oversize reply under its own id, wherever that stands", () => {
  const members = ['"jsonrpc": "2.0"', '"id": 7', `"result": {"id":1,"text":"${"x".repeat(3000)}","id":2}`];
  fc.assert(
    fc.property(
      fc.shuffledSubarray(members, { minLength: 3 }),
      fc.integer({ min: 1, max: 4000 }),
      (order, chunkBytes) => {
        const [standIn = "", next] = split(`{${order.join(", ")}}\r\nnext\n`, chunkBytes, 1000);
        expect(JSON.parse(standIn)).toMatchObject({ id: 7, error: { code: OVERSIZE_CODE } });
        expect(next).toBe("next");
      },
    ),
    { seed: 1 },
  );
});

it("drops oversize noise, and an oversize request, whose id is not one of ours", () => {
  const padding = "x".repeat(3000);

  expect(split(`${padding}\n{"id":7,"method":"ping","params":{"result":"${padding}"}}\n`, 100, 1000)).toEqual(
    ["", ""],
  );
});
