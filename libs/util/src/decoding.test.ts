import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { decodeLines, decodeText } from "./decoding.ts";

const text = "Zoë\n陈 🙂";
const utf16 = (body: string) => Buffer.from(body, "utf16le");
const byteByByte = (bytes: Buffer) =>
  Array.fromAsync(decodeLines(Readable.from([...bytes].map((byte) => Buffer.of(byte)))));

test.each([
  ["UTF-8", Buffer.from(text)],
  ["UTF-8 with a mark", Buffer.from(`\uFEFF${text}`)],
  ["UTF-16LE", utf16(`\uFEFF${text}`)],
  ["UTF-16BE", utf16(`\uFEFF${text}`).swap16()],
])("reads %s, whole or in pieces", async (_form, bytes) => {
  expect(decodeText(bytes)).toBe(text);
  expect(await byteByByte(bytes)).toEqual(["Zoë", "陈 🙂"]);
});

test.each([
  ["one stray byte", Buffer.concat([Buffer.of(0x92), Buffer.from(text)]), "not valid UTF-8"],
  ["a stray byte alone", Buffer.of(0x92), "not valid UTF-8"],
  ["Windows-1252", Buffer.from("Zoë\n", "latin1"), "not valid UTF-8"],
  ["a character that is cut off", Buffer.from(text).subarray(0, -1), "not valid UTF-8"],
  ["UTF-16 with an odd byte", utf16("\uFEFFab").subarray(0, -1), "not valid UTF-16LE"],
  ["UTF-16 with half a pair", utf16("\uFEFF\ud83dx"), "not valid UTF-16LE"],
  ["UTF-16 with no mark", utf16("return 1"), "without a byte order mark"],
  ["UTF-32", Buffer.of(0xff, 0xfe, 0, 0, 0x31, 0, 0, 0), "UTF-32"],
])("refuses %s", async (_form, bytes, cause) => {
  expect(() => decodeText(bytes)).toThrow(cause);
  await expect(byteByByte(bytes)).rejects.toThrow(cause);
});
