import { until } from "@reprise/testing";
import type { Locator, Page } from "playwright-core";
import { afterEach, expect, test } from "vitest";
import { WAIT } from "../../support/system.ts";
import { issueKey } from "../../support/tenants.ts";
import { checkPage, PHONE, press, sharedDashboard } from "./setup.ts";

const { open, client, run, ended, steer, written, lab, restart } = await sharedDashboard();

const TWO_WRITES = `const value = 6 * 7;
await mcp.gated.set({ key: "a", value });
await mcp.gated.set({ key: "b", value: 2 });`;
const SEQUEL = `
await Promise.all([3].map((value) => mcp.gated.set({ key: "c", value })));
await mcp.lab.delete({ key: "a" });
await mcp.lab.users();`;

async function stepsOf(within: Page | Locator, name: string): Promise<string[]> {
  const group = within.getByRole("group", { name });
  await group.waitFor();
  return group.locator("span:has(> code)").allTextContents();
}

afterEach(async () => {
  for (const waiting of (await client.runs({ status: "waiting" })).runs)
    await steer(waiting, { type: "abort" });
});

test("a decision appears by itself with its arguments, line and sequel, and can be approved and rejected by keyboard", async () => {
  const page = await open("/approvals");
  await page.getByText("Nothing waits for you").waitFor();
  const { id } = await run(TWO_WRITES + SEQUEL, { intent: "Store two values" });
  const card = page.getByRole("article", { name: /approval: .*gated:set/ });
  await card.getByText("These 3 calls need approval: 3 × gated:set").waitFor();
  await card.getByRole("group", { name: "Calls that need no approval" }).getByText("lab:delete").waitFor();
  const own = card.getByRole("group", { name: "Arguments" }).first();
  expect(await own.locator("dt, dd").allTextContents()).toEqual(["key", '"a"', "value", "42"]);
  expect(await card.locator("[aria-current]").textContent()).toBe(
    '2await mcp.gated.set({ key: "a", value });',
  );
  await page.getByRole("link", { name: "Approvals 1 pending" }).waitFor();

  await page.keyboard.press("j");
  await press(page, "a");
  await page.getByText("Approved: Store two values").waitFor();
  await card.getByText("These 2 calls need approval").waitFor();
  // The next decision does not have the focus, so the same key again approves nothing.
  await page.keyboard.type("aj");
  await press(page, "r");
  await page.getByLabel("Reason").waitFor();
  await page.keyboard.type("Not again\n");
  expect((await ended(id)).error).toMatchObject({
    name: "PermissionError",
    message: expect.stringContaining("Not again"),
  });
  expect(written()).toEqual([42]);
  await page.getByText("Nothing waits for you").waitFor();
});

test("on a phone, arguments are edited and further calls are granted", async () => {
  const { id } = await run(`for (const value of [1, 2, 3]) await mcp.gated.set({ key: "a", value });`);
  const page = await open("/approvals", { viewport: PHONE });
  await page.getByRole("button", { name: "Edit" }).click();
  const editor = page.getByRole("textbox", { name: "Arguments" });
  await editor.fill("[1]");
  await page.getByRole("button", { name: "Approve as edited" }).click();
  await page.getByRole("alert").getByText('Arguments: This is of type "array"').waitFor();
  await editor.fill('{ "key": "a", "value": "edited" }');
  await page.getByRole("button", { name: "Approve as edited" }).click();

  await page.getByRole("button", { name: "Grant" }).click();
  await page.getByLabel("Further calls").fill("1");
  await page.getByRole("button", { name: "Approve and grant" }).click();
  expect((await ended(id)).status).toBe("completed");
  expect(written()).toEqual(["edited", 2, 3]);
});

test("a question is a form, a write in doubt explains itself, and every kind of card is accessible", async () => {
  const release = lab.hold("set");
  const doubted = await client.submit({ code: `return await mcp.lab.set({ key: "a", value: 1 });` });
  await until(() => lab.writes.length === 1);
  await lab.close();
  release();
  await lab.listen();
  await client.run(doubted.id, WAIT);

  const properties = {
    to: { enum: ["Card", "Bank"] },
    note: { type: "string", title: "Note", minLength: 3 },
  };
  const schema = { type: "object", properties, required: ["to"] };
  const asked = await run(`return await ask.human({ question: "Where to?", schema: args });`, {
    args: schema,
  });
  const held = await run("return await mcp.lab.echo({ value: 1 });", { options: { mode: "interactive" } });
  await run(TWO_WRITES);
  const page = await open("/approvals");
  await page.getByText("4 decisions to make").waitFor();
  await checkPage(page, "approvals");

  const question = page.getByRole("article", { name: "Where to?" });
  await question.getByLabel("Bank").check();
  await question.getByLabel("Note").fill("no");
  await question.getByRole("button", { name: "Answer" }).click();
  await question.getByRole("alert").getByText("Answer › note: String is too short").waitFor();
  await question.getByLabel("Note").fill("today");
  await question.getByRole("button", { name: "Answer" }).click();
  expect((await ended(asked.id)).result).toEqual({ to: "Bank", note: "today" });

  const doubt = page.getByRole("article", { name: "Did the call to lab:set take effect?" });
  await doubt.getByText("may or may not have happened").first().waitFor();
  await doubt.getByText(/^Sent: .*\d\d:\d\d:\d\d/).waitFor();
  await doubt.getByRole("button", { name: "It happened" }).click();
  await doubt.getByRole("textbox", { name: "The result" }).fill('"stored"');
  await doubt.getByRole("button", { name: "Go on" }).click();
  expect((await ended(doubted.id)).result).toBe("stored");
  expect(written()).toEqual([1]);

  expect(await stepsOf(page, "About to start")).toEqual(["lab:echo line 1"]);
  await page.getByRole("button", { name: "Continue" }).click();
  expect((await ended(held.id)).result).toEqual({ value: 1 });
});

test("an agent's key sees a person's decision, but no way to answer it", async () => {
  await run(TWO_WRITES + SEQUEL);
  const { key } = await issueKey(client, "agent");
  const page = await open("/approvals", { key });
  await page.getByText("This is for a person to decide").waitFor();
  expect(await stepsOf(page, "Will ask next about")).toEqual(["gated:set line 3", "gated:set line 4"]);
  expect(await stepsOf(page, "May follow without asking")).toEqual(["lab:delete line 5"]);
  expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(0);
});

test("a run's page says when the gateway is out of reach, and catches up afterwards", async () => {
  const waiting = await run(TWO_WRITES);
  const page = await open(`/runs/${waiting.id}`);
  await page.getByRole("button", { name: "Approve all 2" }).waitFor();
  await page.route("**/v1/**", (route) => route.abort());
  await restart();
  await page.getByText("Disconnected.").waitFor();
  await client.decide(waiting.id, "d1", { action: "approve" });
  await page.unrouteAll();
  await page.getByRole("button", { name: "Approve", exact: true }).waitFor();
  await page.getByText("Disconnected.").waitFor({ state: "detached" });
});

test("calls like this are allowed from a card, and rules are kept in the settings", async () => {
  const loop = `for (const value of [1, 2]) await mcp.gated.set({ key: "/notes/" + value, value });`;
  const { id } = await run(loop);
  const page = await open("/approvals");
  await page.getByRole("button", { name: "Grant" }).click();
  await page.getByLabel("For calls like this, for good").check();
  await page
    .getByRole("list", { name: "The rules to save" })
    .getByText('within(args.key, "/notes")')
    .waitFor();
  await checkPage(page, "approval-like-this");
  await page.getByRole("button", { name: "Approve and grant" }).click();
  expect([(await ended(id)).status, written()]).toEqual(["completed", [1, 2]]);

  await page.goto("/ui/settings/policy");
  const card = page.locator("section").filter({ has: page.getByRole("heading", { name: "gated" }) });
  await card.locator("summary").click();
  await card.getByRole("button", { name: "Add a rule on arguments of gated:set" }).click();
  await card.getByLabel("The mode of rule 1").selectOption("Deny");
  await card.getByLabel("The condition of rule 1").fill("args.value >");
  await card.getByRole("button", { name: "Save" }).click();
  await card.getByRole("alert").getByText("at character 13").waitFor();
  await checkPage(page, "settings-rules");
  await card.getByLabel("The condition of rule 1").fill("args.value > 1");
  await card.getByRole("button", { name: "Save" }).click();
  await card.getByRole("button", { name: "Use the file's alone" }).waitFor();
  expect((await run(loop)).error?.message).toContain("rule 1 in the tenant's policy");

  await card.getByRole("button", { name: "Use the file's alone" }).click();
  await page.getByRole("dialog").locator("[type=submit]").click();
  await page.getByRole("button", { name: /^Forget rule/ }).click();
  await page.getByText("Remembered from approvals").waitFor({ state: "detached" });
  expect((await run(loop)).status).toBe("waiting");
});
