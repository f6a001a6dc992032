import { readFile } from "node:fs/promises";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { WAIT } from "../../support/system.ts";
import { DESKTOP } from "./browser.ts";
import { checkPage, LONG_WAIT, press, sharedDashboard } from "./setup.ts";

const { open, client, run, steer, ended, written, lab } = await sharedDashboard();

const PAYROLL = `const users = await mcp.lab.users({ delayMs: 30 });
const page = await mcp.lab.page({ delayMs: 30 });
const active = users.filter((user) => user.active);
const salaries = active.map((user) => user.salary);
const total = salaries.reduce((sum, salary) => sum + salary, 0);
const highest = Math.max(...salaries);
const share = highest / total;
console.log("Total:", total);
await mcp.gated.set({ key: "total", value: total });
return { share, page };`;

const rowsOf = (page: Page, list: string) => page.getByRole("listbox", { name: list }).getByRole("option");
const planOf = (page: Page) => page.getByRole("group", { name: "Plan graph" });
const untilStatus = (page: Page, status: string) =>
  page.getByLabel("Status of the run").getByText(status).waitFor();
const untilTexts = (found: Locator, ...parts: string[]) =>
  expect
    .poll(() => found.allTextContents(), LONG_WAIT)
    .toEqual(parts.map((part) => expect.stringContaining(part)));

test("a failed run is mended in the playground, and repeats no write", async () => {
  const kept = `await mcp.lab.set(args);\nawait mcp.lab.set({ key: "at", value: Date.now() });`;
  const code = `${kept}\nawait mcp.lab.delete({ key: "old" });\nnull.length;`;
  const failed = await run(code, { args: { key: "k", value: 1 }, intent: "Stamp the key" });
  const page = await open(`/runs/${failed.id}`);
  await page.getByRole("button", { name: "Mend" }).click();
  const editor = page.getByRole("textbox", { name: "Program" });
  await editor.getByText("null").waitFor();
  await editor.press("ControlOrMeta+a");
  await page.keyboard.insertText(kept);
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await page.getByRole("group", { name: "Earlier result of lab:set" }).waitFor();
  await checkPage(page, "mending");
  await page.getByRole("button", { name: "Take the earlier result" }).click();
  await page.getByRole("button", { name: "Go on with that result" }).click();
  await page.getByRole("link", { name: "Open the run" }).click();
  await untilStatus(page, "Completed");
  await page.getByRole("heading", { name: "Stamp the key" }).waitFor();
  await page.getByText("taken over, and not sent again: lab:set (2 times)").waitFor();
  await page.getByText("this one did not: lab:delete").waitFor();
  await checkPage(page, "mended");
  await page
    .getByRole("link", { name: `run ${failed.id.slice(0, 8)}` })
    .first()
    .click();
  await page.getByText("This run was continued by").waitFor();
  expect(lab.writes).toHaveLength(3);
});

test("a run is followed live, approved in place, explored, rewound, replayed, exported and forked", async () => {
  const release = lab.hold("users");
  const { id } = await client.submit({ code: PAYROLL, intent: "Total the salaries" });
  const page = await open(`/runs/${id}`);
  const plan = planOf(page);
  await plan.getByRole("button", { name: /users lab.*Running/ }).waitFor();
  await plan.getByRole("button", { name: /set gated.*Not started/ }).waitFor();
  release();
  await plan.getByRole("button", { name: /set gated.*Waiting/ }).waitFor();
  await page.getByRole("button", { name: "Approve" }).click();
  await untilStatus(page, "Completed");
  expect(written()).toEqual([190_000]);
  expect(await page.getByText("Fusion rate").locator("+ dd").textContent()).toBe("38%");

  // The second read was fetched early, while the first was held.
  const barOf = (tool: string) =>
    rowsOf(page, "Timeline").filter({ hasText: tool }).getByTitle("Ran for").boundingBox();
  const [first, second] = [await barOf("lab:users"), await barOf("lab:page")];
  expect(second.x).toBeLessThan(first.x + first.width / 2);
  await page.getByText("Up to 2 calls open at once").waitFor();

  await plan.getByRole("button", { name: /Sequential 2 operations · .*ms/ }).click();
  await untilTexts(plan.getByRole("list", { name: "Chain" }).getByRole("listitem"), "filter", "map");
  await plan.getByRole("button", { name: /Fork-join 3 operations · .*ms/ }).click();
  await untilTexts(plan.getByRole("list", { name: /Branch|Join/ }), "reduce", "Math.max", "divide");

  const lit = (list: string) => rowsOf(page, list).and(page.getByRole("option", { selected: true }));
  await untilTexts(lit("Source"), "reduce", "Math.max", "highest / total");
  await rowsOf(page, "Source").nth(1).click();
  await untilTexts(lit("Timeline"), "lab:page");
  await untilTexts(plan.locator("[aria-current]"), "page lab");
  await plan.getByRole("button", { name: "Logical" }).click();
  await rowsOf(page, "Timeline").filter({ hasText: "gated:set" }).click();
  await untilTexts(lit("Source"), "mcp.gated.set");
  await untilTexts(plan.locator("[aria-current]"), "set gated");
  await page.getByRole("group", { name: "Arguments" }).getByText("190000").waitFor();
  await plan.getByRole("button", { name: "Physical" }).click();
  expect(await page.evaluate("document.documentElement.scrollHeight")).toBe(DESKTOP.height);
  await checkPage(page, "run");

  await page.getByRole("tab", { name: "Logs" }).click();
  await untilTexts(page.getByRole("list", { name: "Log lines" }), "Total: 190000");
  await page.keyboard.press("ArrowRight");
  await untilTexts(page.getByRole("tabpanel"), "ApprovedCall gated:set?");

  const { events } = await client.events(id);
  await page.getByRole("slider").fill(String(events.findIndex(({ type }) => type === "run.waiting")));
  await untilStatus(page, "Waiting");
  await plan.getByRole("button", { name: /set gated.*Waiting/ }).waitFor();
  await page.getByRole("button", { name: "Latest" }).click();
  await untilStatus(page, "Completed");

  await page.getByRole("button", { name: "Replay" }).click();
  await page.getByRole("dialog").getByText("The replay matches.").waitFor();
  await page.keyboard.press("Escape");

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Export" }).click(),
  ]);
  const lines = (await readFile(await download.path(), "utf8")).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([{ format: 1 }, { run: id }, { kind: "end" }]);

  await page.getByRole("button", { name: "Fork", exact: true }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Reject" }).click();
  await press(page, "Enter");
  await page.getByText("The original's later writes: gated:set made.").waitFor();
  await page.getByRole("alert").getByText("PermissionError").waitFor();
  expect(written()).toEqual([190_000]);
});

test("markup in an intent, a program, a result, a log line, a question and an error stays text", async () => {
  const markup = `<img src=x onerror=alert(1)><script>alert(2)</script><b id=planted>`;
  const code = `const text = await mcp.lab.say({ text: "${markup}" });
console.log(text);
await ask.human({ question: text, choices: [text] });
throw new Error(text);`;
  const page = await open(`/runs/${(await run(code, { intent: markup })).id}`);
  await page.getByRole("heading", { level: 1, name: markup }).waitFor();
  await rowsOf(page, "Timeline").first().click();
  await untilTexts(page.getByRole("group", { name: "Result" }), markup);
  const planted = page.locator("main").locator("img, script, #planted");
  expect(await planted.count()).toBe(0);

  await page.getByRole("radio", { name: markup }).check();
  await page.getByRole("button", { name: "Answer" }).click();
  await untilTexts(page.getByRole("alert"), markup);
  await page.getByRole("tab", { name: "Logs" }).click();
  await untilTexts(page.getByRole("tabpanel"), markup);
  expect(await planted.count()).toBe(0);
});

test("a task list shows each version of its plan, and can be paused and aborted", async () => {
  const tasks = [{ id: "store", tool: "gated:set", args: { key: "a", value: 1 } }];
  const waiting = await client.submit({ tasks }, WAIT);
  const page = await open(`/runs/${waiting.id}`);
  await planOf(page)
    .getByRole("button", { name: /store.*Waiting/ })
    .waitFor();
  await steer(waiting, {
    type: "inject_task",
    task: { id: "added", tool: "lab:users", dependsOn: ["store"] },
  });
  const added = planOf(page).getByRole("button", { name: /added/ });
  await added.waitFor();
  await page.getByRole("tab", { name: "Plans" }).click();
  await page.getByRole("button", { name: "Version 1" }).click();
  await added.waitFor({ state: "detached" });

  await page.getByRole("button", { name: "Pause" }).click();
  await page.getByRole("button", { name: "Resume" }).waitFor();
  await page.getByRole("button", { name: "Abort" }).click();
  await page.getByRole("dialog").getByLabel("Reason").fill("Wrong key");
  await press(page, "Enter");
  await page.getByText("These writes were never sent: gated:set.").waitFor();
  expect(await ended(waiting.id)).toMatchObject({
    status: "aborted",
    error: { message: expect.stringContaining("Wrong key") },
  });
});

test("the list is live, filtered and paged, and an unknown run says so", async () => {
  const page = await open("/runs");
  const rows = page.locator("tbody tr");
  await page.getByLabel("Search runs").fill("batch");
  await page.getByText("No runs match").waitFor();
  await run("throw new Error('no');", { intent: "Batch, the first" });
  await untilTexts(rows, "FailedBatch, the first");
  await Promise.all(Array.from({ length: 25 }, () => run("return 1;", { intent: "Batch, a later one" })));
  await untilTexts(rows, ...Array(25).fill("CompletedBatch, a later one"));
  await checkPage(page, "runs");

  await page.getByRole("button", { name: "Older" }).click();
  await untilTexts(rows, "the first");
  await page.getByRole("button", { name: "Newer" }).click();
  await expect.poll(() => rows.count(), LONG_WAIT).toBe(25);
  await page.getByRole("button", { name: "Failed" }).click();
  await untilTexts(rows, "the first");
  await rows.getByRole("link").click();
  await untilStatus(page, "Failed");
  await page.goBack();
  await untilTexts(rows, "the first");
  expect(await page.getByLabel("Search runs").inputValue()).toBe("batch");
  await page.getByRole("navigation").getByRole("link", { name: "Runs" }).click();
  await expect.poll(() => page.getByLabel("Search runs").inputValue(), LONG_WAIT).toBe("");

  await page.goto("/ui/runs/nothing");
  await page.getByText('There is no run "nothing".').waitFor();
});

test("of a run's 1,000 calls only those in view are drawn, and the last is a key away", async () => {
  const { id } = await run(
    `await Promise.all(Array.from({ length: 1000 }, (_, value) => mcp.lab.echo({ value })));`,
  );
  await ended(id);
  const page = await open(`/runs/${id}`);
  await untilStatus(page, "Completed");
  await untilTexts(page.locator(`dt:text-is("Reads") + dd`), "1,000");
  await page.getByRole("listbox", { name: "Timeline" }).press("End");
  await page.getByRole("group", { name: "Arguments" }).getByText("999").waitFor();
  await page.locator("[aria-posinset='1000']").waitFor();
  expect(await page.locator("main *").count()).toBeLessThan(1000);
});
