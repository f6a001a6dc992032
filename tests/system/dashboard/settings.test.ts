// Changing servers and policy, in Chromium.
import type { PolicyView } from "@reprise/contracts";
import { Lab } from "@reprise/testing";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { checkPage, PHONE, sharedDashboard } from "./setup.ts";

const { open, client, run } = await sharedDashboard({ config: { tenantServers: { allow: ["127.0.0.1"] } } });

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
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
  await row.getByLabel("The rule for lab:delete").selectOption("Refuse");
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
