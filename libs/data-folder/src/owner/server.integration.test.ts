import { readFileSync, writeFileSync } from "node:fs";
import { type TempFolder, tempFolder, until } from "@reprise/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { askOwner, connectToOwner } from "./client.ts";
import { differenceOf, ownerFilePath, type OwnerSettings } from "./protocol.ts";
import { type Owner, OwnerServer } from "./server.ts";

const setup: OwnerSettings = {
  build: { version: "1.0.0", digest: "a" },
  configFile: "/shop/reprise.yaml",
  variables: { REPRISE_ADMIN_KEY: "c" },
};

let folder: TempFolder;
let server: OwnerServer | undefined;
beforeEach(() => void (folder = tempFolder()));
afterEach(() => {
  server?.close();
  folder.remove();
});

async function open(traits: Partial<Owner> = {}): Promise<Owner> {
  const stopping = new AbortController();
  const owner = {
    url: "u",
    operatorKey: "k",
    isBackground: true,
    setup,
    stopping,
    isIdle: async () => true,
    checkConfig: async () => ({ hasFailedToLoad: false, restartKeys: [] }),
    ...traits,
  };
  server = await OwnerServer.open(folder.path, owner);
  return owner;
}

test("an attached caller counts until it lets go", async () => {
  await open();
  const attachment = await connectToOwner(folder.path, "attach");
  expect(attachment?.owner).toMatchObject({ operatorKey: "k", isLeaving: false });
  expect(server?.unusedForMs).toBe(0);
  attachment?.socket.destroy();
  await until(() => server?.unusedForMs);
});

test.each(["token", "proof"])("an owner file with another %s leads nowhere", async (secret) => {
  await open();
  const file = JSON.parse(readFileSync(ownerFilePath(folder.path), "utf8"));
  writeFileSync(ownerFilePath(folder.path), JSON.stringify({ ...file, [secret]: "stale" }));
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
    const { stopping } = await open({ isBackground, isIdle: async () => quiet });
    expect((await askOwner(folder.path, wish))?.isLeaving).toBe(leaves);
    expect(stopping.signal.aborted).toBe(leaves);
  },
);

test.each([
  [{}, undefined],
  [{ configFile: undefined, variables: {} }, undefined],
  [{ build: { version: "1.1.0", digest: "z" } }, "is version 1.0.0"],
  [{ build: { version: "1.0.0", digest: "z" } }, "is an earlier or later build"],
  [{ configFile: "/other.yaml" }, "was started with /shop/reprise.yaml"],
  [{ variables: { REPRISE_NATS_URL: "z" } }, "was not started with this REPRISE_NATS_URL"],
])("to a caller with %j, the owner %s", (wanted, difference) => {
  expect(differenceOf(setup, { ...setup, ...wanted })).toBe(difference);
});
