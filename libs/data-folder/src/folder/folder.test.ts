import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TempFolder, tempFolder } from "@reprise/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { operatorKeyOf, secretKeyOf } from "./keys.ts";
import { isLocked, tryLock } from "./lock.ts";
import { ensureDataFolder, labelDataFolder, resolvePaths } from "./paths.ts";

let folder: TempFolder;
beforeEach(() => void (folder = tempFolder()));
afterEach(() => folder.remove());

test("a user's own file has a data folder for each project, which remembers that project", () => {
  const env = { XDG_STATE_HOME: folder.path };
  const config = join(folder.path, ".claude.json");
  writeFileSync(config, "{}");
  const place = resolvePaths({ config }, folder.path, env);
  ensureDataFolder(place);
  labelDataFolder(place);
  expect(resolvePaths({ config }, "/elsewhere", env).dataDir).not.toBe(place.dataDir);
  for (const flags of [{}, { config }]) {
    expect(resolvePaths({ ...flags, data: place.dataDir }, "/", env)).toEqual({
      ...place,
      project: folder.path,
    });
  }
});

test("each configuration file has one data folder, however it is reached", () => {
  const env = { XDG_STATE_HOME: "/state" };
  const project = join(folder.path, "shop");
  mkdirSync(project);
  symlinkSync(project, join(folder.path, "link"));
  writeFileSync(join(project, "reprise.yaml"), "");
  const { dataDir } = resolvePaths({}, project, env);
  expect(dataDir).toMatch(/^\/state\/reprise\/shop-[0-9a-f]{12}$/);
  expect(resolvePaths({ config: "link/reprise.yaml" }, folder.path, env).dataDir).toBe(dataDir);
  expect(resolvePaths({ config: "other.yaml" }, project, env).dataDir).not.toBe(dataDir);
  expect(resolvePaths({}, folder.path, env)).toEqual({ dataDir: "/state/reprise/unconfigured" });
});

test("a folder of a later format is refused", () => {
  writeFileSync(join(folder.path, "folder.json"), '{"format": 2}');
  expect(() => ensureDataFolder({ dataDir: folder.path, configFile: undefined })).toThrow("has format 2");
});

test("a lock has one holder at a time", () => {
  const lock = tryLock(folder.path, "owner");
  expect([isLocked(folder.path, "owner"), isLocked(folder.path, "learner")]).toEqual([true, false]);
  lock?.release();
  expect(isLocked(folder.path, "owner")).toBe(false);
});

test("keys are made once, and the environment overrides them", () => {
  expect(operatorKeyOf(folder.path, {})).toBe(operatorKeyOf(folder.path, {}));
  expect(operatorKeyOf(folder.path, { REPRISE_ADMIN_KEY: "given\n" })).toBe("given");
  const stored = secretKeyOf(folder.path, {});
  const REPRISE_SECRET_KEY = readFileSync(join(folder.path, "secret.key"), "utf8");
  expect(secretKeyOf("/unused", { REPRISE_SECRET_KEY })).toEqual(stored);
  expect(() => secretKeyOf(folder.path, { REPRISE_SECRET_KEY: "short" })).toThrow("at least 16");
});

test("an empty key file is an error, never an empty key", () => {
  writeFileSync(join(folder.path, "operator.key"), "\n");
  expect(() => operatorKeyOf(folder.path, {})).toThrow("is empty");
});
