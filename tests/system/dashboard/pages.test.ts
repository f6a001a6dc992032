// Memory, the playground and chat, in Chromium against every service.
import type { CapabilityView } from "@reprise/contracts";
import { SERVICE_NAMES } from "@reprise/server";
import { calling, ScriptedModel, until } from "@reprise/testing";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { shared } from "../../support/shared.ts";
import { button, expectInert, inDialog, MARKUP } from "./locators.ts";
import { checkPage, LONG_WAIT, sharedDashboard } from "./setup.ts";

const model = shared(await new ScriptedModel().listen());
const { open, client, run, lab, written } = await sharedDashboard({
  services: SERVICE_NAMES,
  config: { models: { local: { url: model.url, model: "small-1" } } },
});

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
    await button(page, "Check now").click();
    await page.getByText("Passed", { exact: true }).waitFor();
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

  test("a run names the version that it used, which is compared, rolled back and pinned", async () => {
    for (const field of ["name", "team"]) {
      const { id } = await run(`const user = await mcp.lab.get_user({ id: 4 });\nreturn user.${field};`);
      await client.saveCapability({ run: id, name: "about" });
    }
    const page = await open(`/runs/${(await run("return capabilities.about();")).id}`);
    await page.getByText("about, version 2").getByRole("link").click();
    await button(page, "Compare").click();
    const diff = page.getByRole("group", { name: "From version 2 to version 1" });
    expect(await diff.locator("mark").allTextContents()).toEqual(["team", "name"]);
    await page.keyboard.press("Escape");
    for (const action of ["Roll back", "Pin"]) {
      await button(page, action).click();
      await inDialog(page, action).click();
    }
    await button(page, "Unpin").waitFor();
    await checkPage(page, "memory-versions");
    expect(await client.request("GET", "/v1/capabilities/about")).toMatchObject({ version: 1, pinned: true });
    await client.request("DELETE", "/v1/capabilities/about");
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
