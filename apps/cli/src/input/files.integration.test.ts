import { execFileSync } from "node:child_process";
import { lstatSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { tempFolder } from "@reprise/testing";
import { afterAll, expect, test } from "vitest";
import { saveStream } from "./files.ts";

const folder = tempFolder();
afterAll(() => folder.remove());

test("saving to a pipe feeds it, and leaves it a pipe", async () => {
  const pipe = join(folder.path, "pipe");
  execFileSync("mkfifo", [pipe]);
  const [read] = await Promise.all([readFile(pipe, "utf8"), saveStream(Readable.from("new"), pipe)]);
  expect([read, lstatSync(pipe).isFIFO()]).toEqual(["new", true]);
});

test("saving to a link replaces the file that it names", async () => {
  const [file, link] = [join(folder.path, "file"), join(folder.path, "link")];
  writeFileSync(file, "old");
  symlinkSync(file, link);
  await saveStream(Readable.from("new"), link);
  expect([readFileSync(file, "utf8"), lstatSync(link).isSymbolicLink()]).toEqual(["new", true]);
});

test("saving to a folder says so", async () => {
  await expect(saveStream(Readable.from("new"), folder.path)).rejects.toThrow("it is a folder");
});
