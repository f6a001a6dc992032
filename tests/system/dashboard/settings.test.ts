// Changing servers, policy and keys, in Chromium.
import { GatewayClient } from "@reprise/client";
import type { PolicyView } from "@reprise/contracts";
import { Lab } from "@reprise/testing";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { issueKey } from "../../support/tenants.ts";
import { button, expectInert, inDialog, MARKUP } from "./locators.ts";
import { checkPage, LONG_WAIT, PHONE, sharedDashboard } from "./setup.ts";

const { open, client, run, context } = await sharedDashboard({
  config: { tenantServers: { allow: ["127.0.0.1"] } },
});

const submit = (page: Page) => page.getByRole("dialog").locator("[type=submit]").click();
const ownPolicy = async (server: string) =>
  (await client.request<PolicyView>("GET", `/v1/policy/servers/${server}`)).own;

test("a refused token shows at once, and is replaced with the policy kept and no secret sent elsewhere", async () => {
  await using crm = await new Lab().listen();
  const body = { url: crm.url, headers: { Authorization: "Bearer old" }, concurrency: 3 };
  await client.request("PUT", "/v1/servers/crm", { body });
  await client.request("PUT", "/v1/policy/servers/crm", { body: { approvalMode: "auto" } });
  const page = await open("/settings");
  const row = page.getByRole("listitem").filter({ hasText: "crm" });
  await row.getByText("Up", { exact: true }).waitFor();

  crm.token = "new";
  await client.submit({ code: "return mcp.crm.users({});" });
  await row.getByText("Check its credentials").waitFor();

  await button(page, "Edit crm").click();
  await page.getByLabel("New URL").fill(`${crm.url}/other`);
  await submit(page);
  await page.getByText("Give these again, or remove them: Authorization.").waitFor();
  await checkPage(page, "settings-edit-server");
  await page.getByLabel("New URL").fill("");
  await page.getByLabel("New value of Authorization").fill("Bearer new");
  await submit(page);
  await row.getByText("Up", { exact: true }).waitFor();
  expect((await run("return mcp.crm.users({});")).status).toBe("completed");
  expect(await client.request("GET", "/v1/servers/crm")).toMatchObject({ concurrency: 3 });

  await button(page, "Remove crm").click();
  await page.getByRole("dialog").getByText("its policy with every rule").waitFor();
  await submit(page);
  await row.waitFor({ state: "detached" });
});

test("a server's form sets its OAuth and exposed tools, and keeps the names that those were given", async () => {
  await using desk = await new Lab().listen();
  const stored = () => client.request("GET", "/v1/servers/desk");
  const page = await open("/settings");
  await button(page, "Add a server").click();
  await page.getByLabel("Name").fill("desk");
  await page.getByLabel("URL").fill(desk.url);
  await page.getByLabel("OAuth").selectOption("Each person signs in");
  await page.getByLabel("Exposed tools").fill("users");
  await checkPage(page, "settings-add-server");
  await submit(page);
  await button(page, "Edit desk").waitFor();
  expect(await stored()).toMatchObject({ expose: ["users"] });
  expect(await client.request("GET", "/v1/sign-ins")).toMatchObject({
    signIns: expect.arrayContaining([expect.objectContaining({ server: "desk", perPerson: true })]),
  });

  const staff = { tool: "users", as: "staff" };
  await client.request("PATCH", "/v1/servers/desk", {
    body: { expose: [staff] },
    headers: { "if-match": "*" },
  });
  await page.reload();
  await button(page, "Edit desk").click();
  await page.getByLabel("OAuth").selectOption("None");
  await page.getByLabel("Exposed tools").fill("users, typo");
  await submit(page);
  await page.getByText('expose names the tool "typo"').waitFor();
  expect(await stored()).toMatchObject({ oauth: false, expose: [staff, "typo"] });
  await client.request("DELETE", "/v1/servers/desk");
});

test("odd input in a server's form is refused in plain words", async () => {
  const page = await open("/settings");
  await button(page, "Add a server").click();
  await page.getByLabel("Its value").fill("secret");
  for (const [name, url, header, words] of [
    [".", "http://127.0.0.1/", "A", 'A name cannot be empty, "." or "..".'],
    ["a:b", "http://127.0.0.1/", "A", "cannot hold a colon"],
    [" ", "http://127.0.0.1/", "A", "A name cannot be empty"],
    ["a", "ftp://127.0.0.1/", "A", "url: Expected an http:// or https:// address."],
    ["a", "http://127.0.0.1/", "My key", "A header's name has only letters"],
  ] as const) {
    await page.getByLabel("Name").fill(name);
    await page.getByLabel("URL").fill(url);
    await page.getByLabel("Header").fill(header);
    await submit(page);
    await page.getByRole("alert").getByText(words).waitFor();
  }
  await expect(client.request("DELETE", "/v1/tenants/default/keys/..")).rejects.toThrow("A name cannot be");
});

test("an unsaved rule looks unsaved, keeps its Save in view and outlasts its page; deleting a policy asks", async () => {
  const page = await open("/settings/policy", { viewport: { width: 1440, height: 600 } });
  const card = page
    .locator("section")
    .filter({ has: page.getByRole("heading", { name: "lab", exact: true }) });
  await card.locator("summary").click();
  const row = card.getByRole("row").filter({ has: page.getByLabel("The rule for lab:delete") });
  await row.scrollIntoViewIfNeeded();
  await row.getByLabel("The rule for lab:delete").selectOption("Deny");
  await row.getByText("Not saved").waitFor();
  const save = await button(page, "Save").boundingBox();
  expect([save!.y > 0, save!.y + save!.height <= 600]).toEqual([true, true]);
  await checkPage(page, "settings-unsaved");

  await page.getByRole("tab", { name: "Keys" }).click();
  await card.waitFor({ state: "detached" });
  expect(await page.evaluate('dispatchEvent(new Event("beforeunload", { cancelable: true }))')).toBe(false);
  await page.goBack();
  await row.getByText("Not saved").waitFor();
  await button(page, "Add a rule on arguments of lab:delete").click();
  await button(page, "Save").click();
  await page.getByText(/Not saved.*tools.delete.rules\[0\].when: /).waitFor();
  await page.setViewportSize(PHONE);
  await row.scrollIntoViewIfNeeded();
  const onPhone = await button(page, "Save").boundingBox();
  const navigation = await page.getByRole("link", { name: "Runs" }).boundingBox();
  expect(onPhone!.y + onPhone!.height).toBeLessThanOrEqual(navigation!.y);
  await row.getByRole("button", { name: /^Remove/ }).click();
  await button(page, "Save").click();

  await button(page, "Use the file's alone").click();
  await page.getByRole("dialog").getByText("Only the configuration file's policy will remain").waitFor();
  expect(await ownPolicy("lab")).toMatchObject({ tools: { delete: { approvalMode: "deny" } } });
  await submit(page);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(await ownPolicy("lab")).toBeUndefined();
});

test("the page says what of the saved configuration is not in use", async ({ onTestFinished }) => {
  onTestFinished(() => context.liveConfig.apply(context.config));
  context.liveConfig.apply({ ...context.config, timeZone: "Asia/Tokyo" });
  context.liveConfig.refuse("reprise.yaml is empty.");

  const page = await open("/settings");

  await expect
    .poll(() => page.locator("main").innerText(), LONG_WAIT)
    .toMatch(/not in use\. reprise.yaml is empty[^]*at a restart: timeZone/);
});

test("an admin adds a server, rules over its tools and removes it, and each change is on record", async () => {
  await using ownLab = await new Lab().listen();
  const verdictOf = async (id: string) =>
    (await client.tools()).servers.flatMap(({ tools }) => tools).find((tool) => tool.id === id)?.verdict;
  const page = await open("/settings");
  await button(page, "Add a server").click();
  await page.getByLabel("Name").fill("crm");
  await page.getByLabel("URL").fill(ownLab.url);
  await page.getByLabel("Its value").fill("Bearer crm-secret");
  await inDialog(page, "Add").click();
  await page.getByRole("listitem").filter({ hasText: "crm" }).getByText("Up", { exact: true }).waitFor();
  expect(await page.content()).not.toContain("crm-secret");
  await checkPage(page, "settings-servers");

  await page.getByRole("tab", { name: "Policy" }).click();
  const card = page.locator("section").filter({ has: page.getByRole("heading", { name: "crm" }) });
  await card.getByLabel("The rule for crm", { exact: true }).selectOption("Ask for writes");
  await card.locator("summary").click();
  await card.getByLabel("The rule for crm:delete").selectOption("Deny");
  expect(await verdictOf("crm:users")).toBe("ask");
  const theirs = { tools: { append: { approvalMode: "deny" } } };
  await client.request("PUT", "/v1/policy/servers/crm", { body: theirs });
  await button(page, "Save").click();
  await card.getByRole("alert").getByText("append was “As the server” and is now “Deny”.").waitFor();
  expect(await verdictOf("crm:delete")).toBe("ask");
  expect(await card.getByRole("alert").count()).toBe(1);
  await checkPage(page, "settings-policy-conflict");
  await button(page, "Save").click();
  await card.getByText(/2 denied/).waitFor();
  expect(await Promise.all(["crm:users", "crm:set", "crm:append", "crm:delete"].map(verdictOf))).toEqual([
    "allow",
    "ask",
    "deny",
    "deny",
  ]);
  await checkPage(page, "settings-policy");

  await page.getByRole("tab", { name: "Servers" }).click();
  await button(page, "Remove crm").click();
  await inDialog(page, "Remove").click();
  await expect.poll(() => verdictOf("crm:users"), LONG_WAIT).toBeUndefined();
  await page.getByRole("tab", { name: "Changes" }).click();
  await page
    .getByText(/server unregistered.*crm.*by operator/)
    .first()
    .waitFor();
  await checkPage(page, "settings-changes");
  await page.getByRole("tab", { name: "Usage" }).click();
  await page.getByText("of journals").waitFor();
  await checkPage(page, "settings-usage");
});

test("an approver is shown a write that now calls itself a read, and accepts it", async () => {
  const tool = { name: "send", description: `Send a note ${MARKUP}` };
  await using notes = await new Lab([tool]).listen();
  await client.request("PUT", "/v1/servers/notes", { body: { url: notes.url } });
  await client.request("PUT", "/v1/policy/servers/notes", { body: { approvalMode: "writes" } });
  Object.assign(tool, { annotations: { readOnlyHint: true } });
  await client.request("PUT", "/v1/servers/notes", { body: { url: `${notes.url}?v=2`, version: "*" } });

  const { key } = await issueKey(client, "approver");
  const page = await open("/settings/policy", { key });
  await button(page, "Review the changed tools of notes").click();
  await expectInert(page);
  await checkPage(page, "settings-review");
  await inDialog(page, "Accept all").click();
  await page.getByText("1 tool: 1 allowed").waitFor();
  await client.request("DELETE", "/v1/servers/notes");
});

test("a key is shown once, has only its role, and can be revoked", async () => {
  const page = await open("/settings/keys");
  await button(page, "New key").click();
  await page.getByLabel("Name", { exact: true }).fill("Nightly job");
  await page.getByLabel("Person (optional)").fill("night-shift");
  await inDialog(page, "Create").click();
  const key = (await page.getByText(/^rk_default_/).textContent()) ?? "";
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByRole("heading", { name: "Runs", exact: true }).waitFor();
  await page.goBack();
  await page.getByText(key).waitFor();
  await checkPage(page, "settings-keys");
  await button(page, "Done").click();
  expect(await page.content()).not.toContain(key);

  const agent = await open("/settings/keys", { key });
  await agent.getByText("Your role does not allow this").waitFor();
  expect(await button(agent, "New key").count()).toBe(0);

  const holder = new GatewayClient({ url: client.url, key });
  await button(page, "Rename Nightly job").click();
  await page.getByLabel("Name", { exact: true }).fill("Reports");
  await inDialog(page, "Save").click();
  await page.getByRole("row", { name: /Reports.*for night-shift/ }).waitFor();
  expect(await page.getByRole("row", { name: /Reports/ }).innerText()).not.toContain("Not seen");
  const { id } = await holder.submit({ code: "return 1;" }, { waitMs: LONG_WAIT.timeout });
  await page.goto(`/ui/runs/${id}`);
  await page.getByText("Reports", { exact: true }).waitFor();
  await page.goBack();
  await button(page, "Revoke Reports").click();
  await inDialog(page, "Revoke").click();
  await page.getByText("Revoked", { exact: true }).waitFor();
  await expect(holder.me()).rejects.toThrow("revoked");
  await agent.reload();
  await agent.getByRole("heading", { name: "Sign in to Reprise" }).waitFor();
});
