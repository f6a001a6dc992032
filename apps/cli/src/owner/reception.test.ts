import { readFileSync, writeFileSync } from "node:fs";
import { type TempFolder, tempFolder, until } from "@reprise/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { askOwner, callOwner } from "./call.ts";
import { cardFile, differenceOf, type Setup } from "./protocol.ts";
import { type Owner, Reception } from "./reception.ts";

const setup: Setup = {
  build: { version: "1.0.0", digest: "a" },
  configFile: "/shop/reprise.yaml",
  configDigest: "b",
  variables: { REPRISE_ADMIN_KEY: "c" },
};

let folder: TempFolder;
let reception: Reception | undefined;
beforeEach(() => void (folder = tempFolder()));
afterEach(() => {
  reception?.close();
  folder.remove();
});

async function open(traits: Partial<Owner> = {}): Promise<Owner> {
  const leaving = new AbortController();
  const owner = {
    url: "u",
    operatorKey: "k",
    isBackground: true,
    setup,
    leaving,
    isQuiet: async () => true,
    ...traits,
  };
  reception = await Reception.open(folder.path, owner);
  return owner;
}

test("an attached caller counts until it lets go", async () => {
  await open();
  const attachment = await callOwner(folder.path, "attach");
  expect(attachment?.owner).toMatchObject({ operatorKey: "k", isLeaving: false });
  expect(reception?.emptyForMs).toBe(0);
  attachment?.socket.destroy();
  await until(() => reception?.emptyForMs);
});

test.each(["token", "proof"])("a card with another %s leads nowhere", async (secret) => {
  await open();
  const card = JSON.parse(readFileSync(cardFile(folder.path), "utf8"));
  writeFileSync(cardFile(folder.path), JSON.stringify({ ...card, [secret]: "stale" }));
  expect(await askOwner(folder.path, "attach")).toBeUndefined();
});

test.each([
  ["leave", true, false, true],
  ["leave_if_quiet", true, true, true],
  ["leave_if_quiet", true, false, false],
  ["leave", false, true, false],
] as const)(
  "asked to %s (background %s, quiet %s), it leaves: %s",
  async (wish, isBackground, quiet, leaves) => {
    const { leaving } = await open({ isBackground, isQuiet: async () => quiet });
    expect((await askOwner(folder.path, wish))?.isLeaving).toBe(leaves);
    expect(leaving.signal.aborted).toBe(leaves);
  },
);

test.each([
  [{}, undefined],
  [{ configFile: undefined, configDigest: "none", variables: {} }, undefined],
  [{ build: { version: "1.1.0", digest: "z" } }, "is version 1.0.0"],
  [{ build: { version: "1.0.0", digest: "z" } }, "is an earlier or later build"],
  [{ configFile: "/other.yaml" }, "was started with /shop/reprise.yaml"],
  [{ variables: { REPRISE_NATS_URL: "z" } }, "was not started with this REPRISE_NATS_URL"],
])("to a caller with %j, the owner %s", (wanted, difference) => {
  expect(differenceOf(setup, { ...setup, ...wanted })).toBe(difference);
});
