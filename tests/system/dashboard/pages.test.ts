// Memory, the playground, chat and settings, in Chromium against every service.
import { GatewayClient } from "@reprise/client";
import type { CapabilityView } from "@reprise/contracts";
import { SERVICE_NAMES } from "@reprise/server";
import { calling, Lab, ScriptedModel, until } from "@reprise/testing";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { shared, sharedLab } from "../../support/shared.ts";
import { issueKey } from "../../support/tenants.ts";
import { checkPage, LONG_WAIT, sharedDashboard } from "./setup.ts";

const MARKUP = '<img src="x" onerror="alert(1)"><b>bold</b>';

const model = shared(await new ScriptedModel().listen());
const ownLab = await sharedLab();
const { open, client, run, lab, written, context } = await sharedDashboard({
  services: SERVICE_NAMES,
  config: {
    models: { local: { url: model.url, model: "small-1" } },
    tenantServers: { allow: ["127.0.0.1"] },
  },
});

const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });
const inDialog = (page: Page, name: string) =>
  page.getByRole("dialog").getByRole("button", { name, exact: true });

async function expectInert(page: Page): Promise<void> {
  await page.getByText("<b>bold</b>").first().waitFor();
  expect(await page.locator("main :is(img, b)").count()).toBe(0);
}

describe("memory", () => {
  test("the graph sizes tools by rank, and a search says why each one ranked", async () => {
    const chains = [
      ["lab:users", "lab:get-user"],
      ["lab:page", "lab:get-user"],
      ["lab:get", "lab:set", `odd:${MARKUP}`],
    ];
    const traces = chains.map((tools) => ({
      intent: "look up a colleague",
      success: true,
      calls: tools.map((tool) => ({ tool })),
    }));
    await client.request("POST", "/v1/traces", { body: { traces } });
    await until(async () =>
      (await client.request("GET", "/v1/graph")).nodes.some(({ id }) => id.startsWith("odd:")),
    );

    const page = await open("/memory");
    const circle = (id: string) => page.locator(`circle:has(title:text-is("${id}"))`);
    const radius = async (id: string) => Number(await circle(id).getAttribute("r"));
    const colour = (id: string) => circle(id).getAttribute("style");
    expect(await radius("lab:get-user")).toBeGreaterThan(await radius("lab:users"));
    expect(await colour("lab:users")).toBe(await colour("lab:get-user"));
    expect(await colour("lab:users")).not.toBe(await colour("lab:get"));
    expect(await page.getByRole("button", { name: MARKUP }).count()).toBe(1);
    expect(await page.locator("main :is(img, b)").count()).toBe(0);

    await circle("lab:get-user").click();
    await page.getByRole("group", { name: "Signature" }).getByText("Look one employee up").waitFor();
    await checkPage(page, "memory-tool");

    await page.getByRole("searchbox").fill("list the employees");
    const reasons = page.getByRole("listitem").filter({ has: button(page, "lab:users") });
    await reasons.getByText("shares the words").waitFor();
    await checkPage(page, "memory-search");

    await page.getByRole("tab", { name: "Figures" }).click();
    await page.getByText("Programs' results").waitFor();
    await page.getByText("It needs an embedding model").waitFor();
    await checkPage(page, "memory-figures");
  });

  test("a capability is shown, tried, renamed, disabled and deleted", async () => {
    const { id } = await run("const user = await mcp.lab.get_user({ id: 4 });\nreturn user.name;", {
      intent: "Name of an employee",
    });
    await client.saveCapability({ run: id, name: "name_of" });
    const stored = async () =>
      (await client.request<{ capabilities: CapabilityView[] }>("GET", "/v1/capabilities")).capabilities;
    const page = await open("/memory/capabilities");
    await page.getByRole("row", { name: "id number 4" }).waitFor();
    await checkPage(page, "memory-capability");

    await button(page, "Try it").click();
    expect(await page.getByRole("textbox", { name: "id" }).inputValue()).toBe("4");
    await inDialog(page, "Open in the playground").click();
    await button(page, "Run").click();
    await page.getByRole("group", { name: "Result" }).getByText("Dov").waitFor();
    await page.goBack();

    await button(page, "Edit").click();
    await page.getByLabel("Name", { exact: true }).fill("not a name");
    await inDialog(page, "Save").click();
    await page.getByRole("alert").getByText("A name has up to 64 letters").waitFor();
    await page.getByLabel("Name", { exact: true }).fill("employee_name");
    await inDialog(page, "Save").click();
    await page.getByRole("heading", { name: "employee_name" }).waitFor();

    await button(page, "Disable").click();
    await inDialog(page, "Disable").click();
    await button(page, "Enable").waitFor();
    expect(await stored()).toMatchObject([{ name: "employee_name", status: "disabled" }]);
    await button(page, "Delete").click();
    await inDialog(page, "Delete").click();
    await page.getByText("No capabilities yet").waitFor();
    expect(await stored()).toEqual([]);
  });

  test("a search outlasts its page, a dialog outlasts a new order, and a write is never said to be cached", async () => {
    const save = async (name: string, code: string) =>
      client.saveCapability({ run: (await run(code, { intent: name })).id, name });
    await save("store", 'return mcp.lab.set({ key: "k", value: 1 });');
    await client.request("PATCH", "/v1/capabilities/store", { body: { cache: {} } });
    const page = await open("/memory");
    await page.getByRole("searchbox").fill("employees");
    await page.clock.install();
    await page.getByRole("tab", { name: "Capabilities" }).click();
    await page.getByText("Never, because it calls lab:set, which is not a read").waitFor();

    await button(page, "Edit").click();
    await page.getByLabel("Intent").fill("Half a thought");
    await save("ahead", "return mcp.lab.echo({ value: 1 });");
    await page.clock.fastForward(10_000);
    await expect.poll(() => page.locator("nav code").first().textContent(), LONG_WAIT).toBe("ahead");
    expect(await page.getByLabel("Intent").inputValue()).toBe("Half a thought");
    await inDialog(page, "Cancel").click();

    await page.goBack();
    await expect.poll(() => page.getByRole("searchbox").inputValue(), LONG_WAIT).toBe("employees");
    for (const name of ["store", "ahead"]) await client.request("DELETE", `/v1/capabilities/${name}`);
  });
});

test("the playground marks an error at its line, completes tools, plans, and runs with an approval", async () => {
  const page = await open("/playground");
  const editor = page.getByRole("textbox", { name: "Program" });
  const retype = async (text: string) => {
    await editor.press("ControlOrMeta+a");
    await page.keyboard.insertText(text);
  };
  const faultyLine = page.locator(".faulty");
  await page.getByRole("tabpanel").getByText("cap_list").first().waitFor();
  await checkPage(page, "playground-plan");

  await retype("const a = 1;\nconst = 2;\nreturn a;");
  await page.getByText(/^Line 2: /).waitFor();
  expect(await faultyLine.textContent()).toBe("const = 2;");

  await retype("const a = null;\n\nreturn a.b;");
  await editor.press("ControlOrMeta+Enter");
  await page.getByText("TypeError at line 3").waitFor();
  await expect.poll(() => faultyLine.textContent(), LONG_WAIT).toBe("return a.b;");

  await retype("const all = mcp.std.cap_list();\nreturn all.length;");
  await page.getByText("Line 2: This is the promise of a call to std:cap_list").waitFor();
  await expect.poll(() => page.locator(".cm-lintRange-error").textContent(), LONG_WAIT).toBe("all");

  await retype("mcp.lab.");
  await editor.pressSequentially("get_u");
  await page.locator(".cm-completionInfo").getByText('mcp.lab["get-user"](input').waitFor();
  await page.getByRole("option", { name: "mcp.lab.get_user" }).click();
  expect(await editor.textContent()).toBe("mcp.lab.get_user");

  await retype(
    'await mcp.gated.set({ key: "k", value: args.text });\nreturn mcp.lab.echo({ value: args.text });',
  );
  await page.getByLabel("Arguments").fill(JSON.stringify({ text: MARKUP }));
  await button(page, "Run").click();
  await button(page, /^Approve/).waitFor();
  expect(written()).toEqual([]);
  await button(page, /^Approve/).click();
  await page.getByRole("group", { name: "Result" }).waitFor();
  expect(written()).toEqual([MARKUP]);
  expect(await page.getByRole("group", { name: "Result" }).textContent()).toContain("<b>bold</b>");
  expect(await page.locator("main :is(img, b)").count()).toBe(0);
  await checkPage(page, "playground-result");

  await page.getByRole("link", { name: "Open the run" }).click();
  await editor.waitFor({ state: "detached" });
  await page.goBack();
  await page.getByRole("link", { name: "Open the run" }).waitFor();

  await page.reload();
  await editor.getByText("gated").waitFor();

  for (const [task, words] of [
    ['{ "id": "b" "code": "" }', "This is not JSON"],
    ['{ "id": "b", "code": "", "needs": [] }', 'There is no key "needs"'],
    ['{ "id": "b", "code": "const = 2" }', 'In the task "b"'],
    ['{ "id": "a", "code": "return 2" }', "Two tasks have the id"],
  ]) {
    await retype(`[\n{ "id": "a", "code": "return 1" },\n${task}\n]`);
    await page.getByText(`Line 3: ${words}`).waitFor();
    await expect.poll(() => faultyLine.textContent(), LONG_WAIT).toBe(task);
    await page.getByText("No plan yet").waitFor();
  }
  await checkPage(page, "playground-task-list");
});

describe("chat", () => {
  async function ask(text: string, mode: string): Promise<Page> {
    const page = await open("/chat");
    await page.getByLabel("Mode").selectOption(mode);
    await page.getByLabel("Message").fill(text);
    await page.getByLabel("Message").press("Enter");
    return page;
  }

  test("a chain's badges appear as it goes, and expand; a loop is named; a model's markup stays text", async () => {
    const review = Promise.withResolvers<string>();
    model.script(
      calling("lab__users"),
      calling("lab__users"),
      "Four people work here.",
      "Dov earns the most.",
      () => review.promise,
    );
    const page = await ask("List the employees and compare their salaries", "reflexive");
    await button(page, /^Review.*running/).waitFor();
    review.resolve(`Dov does. ${MARKUP}\n\`\`\`js\nconst top = "Dov";\n\`\`\``);
    await expectInert(page);
    await page.getByRole("article").getByText("Reflexive", { exact: true }).waitFor();
    await page.getByText("The model asked for the same call again").waitFor();
    expect(await page.getByRole("list", { name: "Tools used" }).textContent()).toBe("lab:users");

    const research = button(page, /^Research local · 2 turns · \d/);
    expect(await research.getAttribute("aria-expanded")).toBe("false");
    await research.click();
    const detail = await page.getByRole("group", { name: "Research" }).textContent();
    expect(detail).toMatch(/small-1.*lab:users.*a repeat, not run.*Four people work here\./);
    await checkPage(page, "chat-chain");
  });

  test("a write is approved in place, and the chat goes on", async () => {
    model.script(
      calling("gated__set", { key: "colour", value: "teal" }),
      "It is stored.",
      "You are welcome.",
    );
    const page = await ask("Store a value under a key", "simple");
    await button(page, /^Approve/).waitFor();
    await button(page, /^Answer.*waiting/).waitFor();
    expect(lab.writes).toEqual([]);
    await checkPage(page, "chat-approval");
    await button(page, /^Approve/).click();
    await page.getByText("It is stored.").waitFor();
    expect(written()).toEqual(["teal"]);

    await page.getByLabel("Message").fill("Thanks");
    await button(page, "Send").click();
    await page.getByText("You are welcome.").waitFor();
    expect(await page.getByRole("article").count()).toBe(2);

    await button(page, "Delete this conversation").click();
    await inDialog(page, "Delete").click();
    await page.getByText("Ask your own models").waitFor();
  });

  test("an edit is shown, whatever the model says", async () => {
    model.script(calling("gated__set", { key: "limit", value: 500 }), "It is 500.");
    const { conversation, pending } = await client.chat({ text: "Store 500", mode: "simple" });
    await client.decide(pending[0].run, pending[0].id, {
      action: "approve",
      args: [{ key: "limit", value: 50 }],
    });
    const page = await open(`/chat/${conversation}`);
    await page.getByText("It is 500.").waitFor();
    expect(await page.getByRole("article").textContent()).toContain("value is 50 instead of 500");
  });
});

describe("settings", () => {
  test("say what of the saved configuration is not in use", async ({ onTestFinished }) => {
    onTestFinished(() => context.liveConfig.apply(context.config));
    context.liveConfig.apply({ ...context.config, timeZone: "Asia/Tokyo" });
    context.liveConfig.refuse("reprise.yaml is empty.");

    const page = await open("/settings");

    await expect
      .poll(() => page.locator("main").innerText(), LONG_WAIT)
      .toMatch(/not in use\. reprise.yaml is empty[^]*at a restart: timeZone/);
  });

  test("an admin adds a server, rules over its tools and removes it, and each change is on record", async () => {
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
    await card.getByLabel("The rule for crm:delete").selectOption("Refuse");
    expect(await verdictOf("crm:users")).toBe("ask");
    const theirs = { tools: { append: { approvalMode: "deny" } } };
    await client.request("PUT", "/v1/policy/servers/crm", { body: theirs });
    await button(page, "Save").click();
    await card.getByRole("alert").getByText("append was “As the server” and is now “Refuse”.").waitFor();
    expect(await verdictOf("crm:delete")).toBe("ask");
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
    await page.getByText(/server unregistered.*crm.*by operator/).waitFor();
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
    await button(page, "Revoke Reports").waitFor();
    expect(await page.getByRole("row", { name: /Reports/ }).innerText()).not.toContain("Not seen");
    const { id } = await holder.submit({ code: "return 1;" }, { waitMs: LONG_WAIT.timeout });
    await page.goto(`/ui/runs/${id}`);
    await page.getByText("Reports", { exact: true }).waitFor();
    await page.goBack();
    await button(page, "Revoke Reports").click();
    await inDialog(page, "Revoke").click();
    await page.getByText("Revoked", { exact: true }).waitFor();
    await expect(holder.me()).rejects.toThrow("revoked");
    await agent.getByRole("tab", { name: "Usage" }).click();
    await agent.getByRole("heading", { name: "Sign in to Reprise" }).waitFor();
  });
});
