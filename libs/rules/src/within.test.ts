import { posix } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { within } from "./within.ts";

const SEED = { seed: 18, numRuns: 500 };

function answerOf(path: unknown, folder: string): boolean | "asks" {
  try {
    return within(path, folder);
  } catch {
    return "asks";
  }
}

describe("within", () => {
  test.each([
    ["/srv/drafts", "/srv/drafts/", true],
    ["/srv//drafts/./a", "/srv/drafts", true],
    ["/srv/drafts/Ünï code%20.TXT", "/srv/drafts", true],
    ["/../srv/x/../drafts/a", "/srv/drafts", true],
    ["/srv/drafts-old/a", "/srv/drafts", false],
    ["/srv/drafts/../a", "/srv/drafts", false],
    ["/srv", "/srv/drafts", false],
    ["docs/a.md", "docs", true],
    ["src/a.ts", "docs", false],
    ["c:\\work\\drafts\\a", "C:/work/drafts", true],
    ["C:\\work\\drafts\\..\\a", "C:\\work\\drafts", false],
    ["D:\\work\\a", "C:\\work", false],
    [["/srv/a", "/srv/b"], "/srv", true],
    [["/a", "/b"], "/srv", false],
  ])("%j in %j is %j", (path, folder, expected) => expect(within(path, folder)).toBe(expected));

  test.each(
    [
      "keys/a",
      "../srv/keys/a",
      "~/keys",
      "$HOME/keys",
      " /srv/keys",
      "",
      "file:///srv/keys/a",
      "/srv\\keys\\a",
      "//srv/keys",
      "/srv/KEYS/a",
      "/srv/keys./a",
      "/srv/keys /a",
      "/srv/%6beys/a",
      "/srv/ｋeys/a",
      "/srv/ke‌ys/a",
      "/srv/keys\0/../a",
      "/srv/*/a",
      "/srv/keys/%2e%2e/a",
      "C:\\srv\\keys",
      5,
      null,
      {},
      [],
      ["/srv/keys/a", "/tmp/a"],
      ["/srv/keys/a", 5],
    ].map((path) => [path]),
  )("cannot judge %j", (path) => expect(answerOf(path, "/srv/keys")).toBe("asks"));

  const pathOf = (names: string[]) =>
    fc.array(fc.constantFrom(...names), { maxLength: 6 }).map((segments) => `/${segments.join("/")}`);

  test("agrees with POSIX on plain paths", () => {
    const plain = pathOf(["a", "b", "ab", ".", ".."]);
    fc.assert(
      fc.property(plain, plain, (path, folder) => {
        expect(within(path, folder)).toBe(posix.relative(folder, path).split("/")[0] !== "..");
      }),
      SEED,
    );
  });

  test("gives no answer that a server which decodes, folds case or takes backslashes would contradict", () => {
    const tricky = pathOf(["a", "a", "A", "%61", "b", "..", "%2e%2e", "..\\a", "a%2f..", ""]);
    const readings = [
      (text: string) => text,
      decodeURIComponent,
      (text: string) => text.toLowerCase(),
      (text: string) => text.replaceAll("\\", "/"),
    ];
    fc.assert(
      fc.property(tricky, (path) => {
        const answer = answerOf(path, "/a");
        for (const read of answer === "asks" ? [] : readings)
          expect(`${posix.resolve(read(path))}/`.startsWith("/a/")).toBe(answer);
      }),
      SEED,
    );
  });
});
