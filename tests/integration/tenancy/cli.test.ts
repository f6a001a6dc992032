import { encryptionKeysOf, secretKeyOf } from "@reprise/data-folder";
import { Lab } from "@reprise/testing";
import { expect, test } from "vitest";
import { serveInProcess } from "../../support/cli.ts";
import { Project } from "../../support/product.ts";
import { shared, sharedLab } from "../../support/shared.ts";

const lab = await sharedLab();
const cli = shared(await serveInProcess(shared(new Project({ tenantServers: { allow: ["127.0.0.0/8"] } }))));

await cli.reprise(["tenants", "create", "acme"]);
const key = (await cli.atTerminal(["keys", "create", "--tenant", "acme", "--role", "admin"]).ended).stdout;
const asAdmin = (line: string, stdin?: string) =>
  cli.reprise(line.split(" "), { env: { REPRISE_KEY: key }, stdin });

test("an admin registers a server, sets its policy, runs on it and removes it", async () => {
  const entry = `url: ${lab.url}\nheaders: { X-Token: from-a-file }`;
  expect((await asAdmin("servers set crm --entry @- --header X-Team:sales", entry)).stdout).toMatch(
    /crm +up +13/,
  );
  expect(JSON.parse((await asAdmin("servers --json")).stdout).servers[0].headerNames).toEqual([
    "X-Token",
    "X-Team",
  ]);

  await asAdmin("policy set crm:getUser deny");
  await asAdmin("policy set crm:append --effect read");
  const { stdout } = await asAdmin("policy set crm writes");
  for (const row of [/get-user +read +denied/, /append +read +goes ahead/, /set +write +asks first/])
    expect(stdout).toMatch(row);
  expect(await asAdmin("policy set crm:delte deny")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Nearest: delete"),
  });
  expect((await asAdmin("policy")).stdout).toContain("writes, and rules for 2 of its tools");

  const { own } = JSON.parse((await asAdmin("policy show crm --json")).stdout);
  await Promise.all(["set", "delete", "page"].map((tool) => asAdmin(`policy set crm:${tool} deny`)));
  expect((await asAdmin("policy")).stdout).toContain("rules for 5 of its tools");
  expect((await asAdmin("policy replace crm @-", JSON.stringify(own))).stderr).toContain("has changed since");
  expect((await asAdmin(`policy replace crm {"approvalMode":"auto"}`)).stderr).toContain("--if-version");
  await asAdmin(`policy replace crm {"approvalMode":"auto"} --force`);
  expect((await asAdmin("run -", `return mcp.crm.set({ key: "k" });`)).code).toBe(0);
  expect((await asAdmin("policy clear crm")).stdout).not.toContain("goes ahead");
  await asAdmin("servers remove crm");
  expect((await asAdmin("servers")).stdout).toBe("There are no servers.\n");
  expect((await asAdmin("changes")).stdout).toMatch(
    /server\.unregistered +crm\n.*policy\.cleared[^]*operator +tenant\.created/,
  );
});

test("with no terminal and no key, an agent's shell can look but not change", async () => {
  expect((await cli.reprise(["servers"])).code).toBe(0);
  for (const words of [
    ["servers", "set", "crm", lab.url],
    ["policy", "set", "crm", "auto"],
    ["policy", "accept", "crm", "--reviewed", "any"],
    ["keys", "create", "--role", "approver"],
    ["defaults", "--clear"],
    ["quotas", "set", "--retention-days", "1"],
    ["erase", "any-run", "--expired"],
    ["tenants", "delete", "acme", "--yes"],
  ])
    expect(await cli.reprise(words)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("for a person"),
    });
});

test("at a terminal, a person sees an entry before replacing it, and a changed tool before accepting it", async () => {
  const tool = { name: "send", description: "Send a note" };
  await using notes = await new Lab([tool]).listen();
  const agree = async (words: string[], shown: string) => {
    const command = cli.atTerminal(words);
    await command.see(shown);
    await command.reply("[y/N]", "y\r");
    return (await command.ended).stdout;
  };
  await cli.atTerminal(["servers", "set", "notes", notes.url]).ended;
  await cli.atTerminal(["policy", "set", "notes", "writes"]).ended;
  Object.assign(tool, { annotations: { readOnlyHint: true } });
  await agree(["servers", "set", "notes", `${notes.url}?v=2`], "This is set now");

  expect((await cli.reprise(["doctor"])).stdout).toMatch(/accepts the change: send\.\n.*policy accept notes/);
  expect((await cli.reprise(["policy", "show", "notes"])).stdout).toMatch(
    /send now calls itself a read[^]*--reviewed \w+/,
  );
  expect(await agree(["policy", "accept", "notes"], "Send a note")).toBe("Accepted 1 tool.\n");
  expect((await cli.reprise(["policy", "show", "notes"])).stdout).toMatch(/send +read +goes ahead/);
  await cli.atTerminal(["servers", "remove", "notes"]).ended;
});

test("a tenant that exists is not called new", async () => {
  expect((await cli.reprise(["tenants", "create", "acme"])).stdout).toMatch(/^acme exists already\./);
});

test("only the operator reseals", async () => {
  await asAdmin(`servers set kept ${lab.url}`);
  expect((await asAdmin("secrets reseal")).stderr).toContain("needs the role operator");
  expect((await cli.reprise(["secrets", "reseal"])).stdout).toBe(
    "Encrypted again: 0. Already under the first key: 1.\n",
  );
});

test("the secret key can stand among the encryption keys, and a short one cannot", () => {
  const [old, fresh] = ["the-secret-key-so-far", "a-new-key-of-some-length"];
  const keys = encryptionKeysOf({ REPRISE_ENCRYPTION_KEYS: `${old}, ${fresh}\n` });
  expect(keys).toEqual([old, fresh].map((text) => secretKeyOf("", { REPRISE_SECRET_KEY: text })));
  expect(encryptionKeysOf({})).toEqual([]);
  expect(() => encryptionKeysOf({ REPRISE_ENCRYPTION_KEYS: `${old},short` })).toThrow("16 characters");
});
