// What a decision's card shows and offers: previews, forms, and answers that come from elsewhere.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { GatewayClient } from "@reprise/client";
import { Lab, until } from "@reprise/testing";
import { parseJson } from "@reprise/util/json";
import type { Locator } from "playwright-core";
import { afterAll, afterEach, expect, test } from "vitest";
import { commitJob, jobServers, RENAMED_FILES, renameJob } from "../../support/jobs.ts";
import { sharedLab } from "../../support/shared.ts";
import { button, inDialog } from "./locators.ts";
import { checkPage, PHONE, sharedDashboard } from "./setup.ts";

const BOOKING = {
  type: "object",
  properties: {
    id: { type: "integer" },
    title: { type: "string", description: "What it is about" },
    day: { type: "string", format: "date" },
    room: { $ref: "#/$defs/room" },
    guests: { type: "array", items: { type: "string" } },
    notify: { type: "boolean", default: true },
    note: { anyOf: [{ type: "string" }, { type: "null" }] },
  },
  required: ["id", "title"],
  $defs: {
    room: {
      type: "object",
      properties: { name: { type: "string", pattern: "^[A-Z]" }, seats: { type: "integer", maximum: 20 } },
      required: ["name"],
    },
  },
};
const RECEIPT = {
  type: "object",
  properties: { ok: { type: "boolean" }, number: { type: "integer" } },
  required: ["ok"],
};
const folder = realpathSync(mkdtempSync(join(tmpdir(), "reprise-cards-")));
const calendar = await new Lab([{ name: "book", inputSchema: BOOKING, outputSchema: RECEIPT }]).listen();
afterAll(async () => {
  await calendar.close();
  rmSync(folder, { recursive: true });
});
const lab = await sharedLab();
const rules = [{ when: `args.key == "watched"`, approvalMode: "hil" }];
const { open, client, run, ended, steer, written } = await sharedDashboard({
  lab,
  config: {
    mcpServers: { ...jobServers(folder), gated: { url: lab.url }, calendar: { url: calendar.url } },
    permissions: {
      fs: { approvalMode: "writes" },
      gated: { approvalMode: "writes", tools: { set: { rules } } },
    },
  },
});

const LOOP = `for (const value of [1, 2, 3]) await mcp.gated.set({ key: "a", value });`;
const ask = (question: object) => run("return await ask.human(args);", { args: question });

afterEach(async () => {
  for (const waiting of (await client.runs({ status: "waiting" })).runs)
    await steer(waiting, { type: "abort" });
});

test("a rename in 16 files is shown as diffs, and it and a commit on a branch each take one answer", async () => {
  const rename = renameJob(join(folder, "rename"));
  const renaming = await run(rename.request.code, rename.request);
  const page = await open("/approvals");
  await page.getByText("16 × fs:write_file").waitFor();
  const diffs = page.getByRole("group", { name: "Change by fs:write_file" });
  expect(await diffs.count()).toBe(RENAMED_FILES);
  expect(await diffs.last().locator("mark").allTextContents()).toEqual(["fetchUser", "loadUser"]);
  expect(await page.getByText("setting159").count()).toBe(0);
  await checkPage(page, "card-rename");
  await button(page, "Approve all 16").click();
  expect([(await ended(renaming.id)).status, rename.renamed()]).toEqual(["completed", rename.paths]);

  const commit = commitJob(join(folder, "commit"));
  const committing = await run(commit.request.code, commit.request);
  await page.goto(`/ui/runs/${committing.id}`);
  await button(page, "Approve all 5").click();
  expect([(await ended(committing.id)).status, commit.head()]).toEqual(["completed", commit.done]);
});

test("a call that is left out asks again, and a value from an earlier write is shown as such", async () => {
  const { id } = await run(`
    const { length } = await mcp.gated.append({ key: "list", value: "a\\u202eb" });
    await mcp.gated.set({ key: "size", value: length });
    await mcp.gated.set({ key: "last", value: 3 });`);
  const page = await open("/approvals", { viewport: PHONE });
  await page.getByText("‹result of call 1: length›").waitFor();
  await page.getByText("a\\u202eb").first().waitFor();
  await page.getByLabel("Include call 3").uncheck();
  await button(page, "Approve 2 of 3").click();
  await page
    .getByRole("article", { name: "This call needs approval" })
    .getByRole("button", { name: "Approve" })
    .click();
  expect([(await ended(id)).status, written()]).toEqual(["completed", ["a\u202eb", 1, 3]]);
});

test("one of the calls that are made together can be left out", async () => {
  const { id } = await run(
    `await Promise.all([1, 2].map((value) => mcp.gated.set({ key: "k" + value, value })));`,
  );
  const page = await open("/approvals");
  await page.getByLabel("Include call 1").uncheck();
  expect(await button(page, "Approve all 2").isDisabled()).toBe(true);
  await button(page, "Approve 1 of 2").click();
  await button(page.getByRole("article", { name: "This call needs approval" }), "Approve").click();
  expect([(await ended(id)).status, written()]).toEqual(["completed", [2, 1]]);
});

test("only cards on screen are previewed, and a preview that hangs or fails stops no approval", async () => {
  const runs = [];
  for (let count = 0; count < 8; count += 1)
    runs.push(await run(`await mcp.gated.set({ key: "a", value: ${count} });`));
  const page = await open("/runs", { viewport: PHONE });
  const previewed: string[] = [];
  await page.route("**/preview", async (route) => {
    previewed.push(route.request().url());
    if (!route.request().url().includes(runs[0].id)) await route.abort();
  });
  await page.goto("/ui/approvals");
  await page.getByText("Finding the calls").first().waitFor();
  await page.getByText("could not be listed").first().waitFor();
  for (const { id } of runs.slice(0, 2)) {
    await button(
      page.getByRole("article").filter({ has: page.locator(`a[href$="${id}"]`) }),
      "Approve",
    ).click();
    await ended(id);
  }
  expect(written()).toEqual([0, 1]);
  expect(previewed.join()).not.toContain(runs.at(-1)!.id);
});

test("no grant is offered for a call that a rule asks about, and a card for an undo says that it is one", async () => {
  await run(`await mcp.gated.set({ key: "watched", value: 1 });`);
  const page = await open("/approvals");
  await button(page, "Edit").waitFor();
  expect(await button(page, "Grant").count()).toBe(0);
  const failing = await run(
    `compensate({ tool: "gated:delete", args: { key: "a" } }); throw new Error("Out of stock");`,
  );
  await page.getByText(/This is an undo.*failed: Out of stock/).waitFor();
  await client.decide(failing.id, "d1", { action: "reject" });
  await ended(failing.id);
});

test("an edit is a form that refuses what breaks the schema, and keeps all that was not touched", async () => {
  const args = `{"id":9007199254740993,"title":"Review","room":{"name":"Oak","seats":4},"guests":["a"],"note":null,"extra":{"ids":[9007199254740995],"text":"a\\r\\nb"}}`;
  const { id } = await run("await mcp.calendar.book(args);", { args: parseJson(args) });
  const page = await open("/approvals", { viewport: PHONE });
  const scripts: string[] = [];
  page.on("request", (request) => scripts.push(request.url()));
  await button(page, "Edit").click();
  await page.getByLabel("day").fill("2030-01-02");
  expect(scripts.join()).toContain("schema-editor");
  await page.getByLabel("seats").fill("21");
  await button(page, "Approve as edited").click();
  await page.getByText("21 is greater than 20.", { exact: true }).waitFor();
  expect(await page.locator(":focus").inputValue()).toBe("21");
  await checkPage(page, "card-edit");

  await page.getByLabel("seats").fill("6");
  await page.getByLabel("name").fill("oak");
  await button(page, "Approve as edited").click();
  await page.getByRole("alert").getByText("input.room.name must match pattern").waitFor();
  expect((await client.run(id)).pending).toMatchObject([{ id: "d1", calls: [{ args: parseJson(args) }] }]);

  await page.getByLabel("name").fill("Elm");
  await button(page, "Add to guests").click();
  await page.getByLabel("guests-2").fill("b");
  await button(page, "Edit as JSON").click();
  await button(page, "Edit as a form").click();
  await button(page, "Approve as edited").click();
  expect((await ended(id)).editedCalls?.[0]?.args).toEqual({
    ...(parseJson(args) as object),
    day: "2030-01-02",
    room: { name: "Elm", seats: 6 },
    guests: ["a", "b"],
  });
});

test("a fork refuses a bad edit, and keeps what was typed", async () => {
  const { id } = await run(`await mcp.calendar.book({ id: 1, title: "Review", room: { name: "Oak" } });`);
  await client.decide(id, "d1", { action: "reject" });
  await ended(id);
  const forks = async () => (await client.request("GET", `/v1/runs?forkOf=${id}`)).runs;
  const page = await open(`/runs/${id}`);
  await button(page, "Fork").click();
  await inDialog(page, "Edit").click();
  const name = page.getByRole("textbox", { name: "name" });
  await name.fill("elm");
  await inDialog(page, "Approve as edited").click();
  await page.getByRole("dialog").getByRole("alert").getByText("must match pattern").waitFor();
  expect([await name.inputValue(), await forks()]).toEqual(["elm", []]);
  await checkPage(page, "fork-edit");
});

test("what happened is told in the tool's output schema, and an undo in doubt leaves a warning", async () => {
  const loseAnswer = async (send: () => Promise<unknown>) => {
    calendar.reset();
    const release = calendar.hold("book");
    await send();
    await until(() => calendar.calls.length === 1);
    await calendar.close();
    release();
    await calendar.listen();
  };
  const { id } = await run(`const { number } = await mcp.calendar.book({ id: 1, title: "Review" });
compensate({ tool: "calendar:book", args: { id: number, title: "Cancelled" } });
throw new Error("No room");`);
  const page = await open(`/runs/${id}`);
  await loseAnswer(() => button(page, "Approve").click());
  await button(page, "It happened").click();
  await page.getByRole("textbox", { name: "number" }).fill("7");
  await button(page, "Go on with this result").click();
  await page.getByRole("alert").getByText("The result › ok: This is needed.").waitFor();
  await checkPage(page, "card-happened");
  await page.getByLabel("Yes").check();
  await button(page, "Go on with this result").click();

  await loseAnswer(() => button(page, "Approve").click());
  expect(calendar.calls[0]!.args).toEqual({ id: 7, title: "Cancelled" });
  await page.getByText(/1 undo .*in doubt.*may still stand/).waitFor();
  await checkPage(page, "undo-in-doubt");
  await button(page, "Reject").click();
  await page.getByText("Nothing more is sent for this undo").waitFor();
  await button(page, "Reject").click();
  await ended(id);
});

test("a question of any shape has a form", async () => {
  const page = await open("/approvals");
  const cases: [object, (card: Locator) => Promise<unknown>, unknown][] = [
    [{}, (card) => card.getByRole("textbox").fill("12"), "12"],
    [{ choices: ["a", { b: null }] }, (card) => card.getByRole("radio").last().check(), { b: null }],
    [{ schema: { type: "boolean" } }, (card) => card.getByLabel("No").check(), false],
    [{ schema: { type: "number" } }, (card) => card.getByRole("textbox").fill("0"), 0],
    [{ schema: { oneOf: [{ const: 7, title: "Seven" }] } }, (card) => card.getByLabel("Seven").check(), 7],
    [
      { schema: { type: "array", items: { enum: ["x", "y"] } } },
      (card) => card.getByLabel("y").check(),
      ["y"],
    ],
    [
      { schema: { properties: { size: { type: "integer", default: 2 } } } },
      (card) => card.getByLabel("size").waitFor(),
      { size: 2 },
    ],
    [{ schema: { type: "array" } }, (card) => card.getByRole("textbox").fill("[1]"), [1]],
    [
      { schema: { type: "object", properties: { size: { type: "integer" }, inner: { $ref: "#" } } } },
      (card) =>
        button(card, "Fill in inner")
          .click()
          .then(() => card.getByLabel("size").nth(1).fill("3")),
      { inner: { size: 3 } },
    ],
  ];
  const asked = await Promise.all(
    cases.map(([question], index) => ask({ question: `Case ${index}`, ...question })),
  );
  for (const [index, [, fill, value]] of cases.entries()) {
    const card = page.getByRole("article", { name: `Case ${index}` });
    await fill(card);
    await button(card, "Answer").click();
    expect((await ended(asked[index]!.id)).result).toEqual(value);
  }
});

test("a schema that cannot be drawn gets a box for JSON", async () => {
  const schema = { properties: { a: { $ref: "#n" } }, $defs: { n: { $anchor: "n", type: "integer" } } };
  const { id } = await ask({ question: "Well?", schema });
  const page = await open(`/runs/${id}`);
  await page.getByRole("textbox", { name: "Answer" }).fill(`{ "a": 1 }`);
  await button(page, "Answer").click();
  expect((await ended(id)).result).toEqual({ a: 1 });
});

test("what was typed survives Reject then Cancel, and somebody else's answer", async () => {
  const { id } = await ask({ question: "Which office?" });
  const page = await open(`/runs/${id}`);
  const typed = page.getByRole("textbox", { name: "Answer" });
  await typed.fill("The one by the");
  await button(page, "Reject").click();
  await button(page, "Cancel").click();
  expect(await typed.inputValue()).toBe("The one by the");

  const { key } = await client.request<{ key: string }>("POST", "/v1/tenants/default/keys", {
    body: { role: "approver", name: "Night shift" },
  });
  await new GatewayClient({ url: client.url, key }).decide(id, "d1", { action: "answer", value: "North" });
  await page.getByText("Answered by Night shift.").waitFor();
  await page.getByRole("group", { name: "The answer that was given" }).getByText("North").waitFor();
  expect([await typed.inputValue(), await button(page, "Answer").count()]).toEqual(["The one by the", 0]);
  await checkPage(page, "card-closed");
  await button(page, "Dismiss").click();
  await page.getByRole("article").waitFor({ state: "detached" });
});

test("a card that takes the place of another ignores a click and a key that come at once", async () => {
  const first = await run(`await mcp.gated.set({ key: "a", value: "first" });`);
  const second = await run(`await mcp.gated.set({ key: "a", value: "second" });`);
  const page = await open("/approvals");
  await button(page, "Approve").last().click({ trial: true });
  const answers: string[] = [];
  page.on(
    "request",
    (request) => void (/decisions\/d\d+$/.test(request.url()) && answers.push(request.url())),
  );
  // From inside the page, so that a busy machine cannot make the slip late.
  await page.evaluate(`window.slipped = new Promise((resolve) => new MutationObserver((_changes, observer) => {
    const [card, other] = document.querySelectorAll("article");
    if (other) return;
    observer.disconnect();
    card.querySelector("[aria-keyshortcuts=a]").click();
    card.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
    resolve();
  }).observe(document.body, { subtree: true, childList: true })), 0`);
  await client.decide(first.id, "d1", { action: "approve" });
  await page.evaluate("slipped");
  await button(page, "Reject").click();
  await button(page, "Reject").click();
  await ended(second.id);
  expect([written(), answers.length]).toEqual([["first"], 1]);
});

test("a dry run in the playground lists the writes, and sends none", async () => {
  const page = await open("/playground");
  await page.getByRole("textbox", { name: "Program" }).press("ControlOrMeta+a");
  await page.keyboard.insertText(`${LOOP}\nthrow new Error("Too late");`);
  await button(page, "Dry run").click();
  await page.getByText("3 × gated:set").waitFor();
  await page.getByText(/would fail.*Too late/).waitFor();
  await checkPage(page, "playground-dry-run");
  expect(written()).toEqual([]);
});
