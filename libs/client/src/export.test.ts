import { describe, expect, test } from "vitest";
import { readExport } from "./index.ts";

describe("an export", () => {
  const header = '{"kind":"reprise.export","format":1,"tenant":"default","exportedAt":0}';
  const run = '{"kind":"run","run":"r","batches":["b"]}';
  const end = '{"kind":"end","runs":1}';
  const read = (lines) => Array.fromAsync(readExport(lines));

  test("reads the same with a byte order mark and CRLF, and can be joined to another", async () => {
    expect(await read([`\uFEFF${header}\r`, `${run}\r`, end, "", header, run, end])).toEqual([
      JSON.parse(run),
      JSON.parse(run),
    ]);
  });

  test.each([
    [[], /is empty/],
    [["return 1;"], /Line 1 is not part/],
    [[header, run], /cut short after 1 runs/],
    [[header, end], /should hold 1 runs, and holds 0/],
    [[header.replace(":1", ":2")], /format 2.*Upgrade/],
  ])("%j is refused", async (lines, message) => {
    await expect(read(lines)).rejects.toThrow(message);
  });
});
