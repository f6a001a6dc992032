// What the pages say of a call or a run must be what the server really got.
import { until } from "@reprise/testing";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { WAIT } from "../../support/system.ts";
import { checkPage, LONG_WAIT, sharedDashboard } from "./setup.ts";

const { open, client, run, decide, steer, ended, written, callsTo, lab } = await sharedDashboard();

const timeline = (page: Page) => page.getByRole("listbox", { name: "Timeline" }).getByRole("option");
const untilRow = (page: Page, text: RegExp) => timeline(page).filter({ hasText: text }).waitFor();
const untilCard = (page: Page, name: RegExp) =>
  page.getByRole("group", { name: "Plan graph" }).getByRole("button", { name }).waitFor();
const untilStatus = (page: Page, status: string) =>
  page.getByLabel("Status of the run").getByText(status, { exact: true }).waitFor();
const untilFact = (page: Page, label: string, text: string) =>
  expect.poll(() => page.locator(`dt:text-is("${label}") + dd`).textContent(), LONG_WAIT).toBe(text);

test("a write that is approved during a pause is held, and after an abort it was never sent", async () => {
  const waiting = await run(`await mcp.gated.set({ key: "a", value: 1 });`);
  await steer(waiting, { type: "pause" });
  const page = await open("/approvals");
  await page.getByRole("button", { name: "Approve", exact: true }).click();
  await page.getByText("The run is paused, so nothing is sent").waitFor();

  await page.goto(`/ui/runs/${waiting.id}`);
  await untilStatus(page, "Paused");
  await untilRow(page, /gated:set.*Held/);
  await untilCard(page, /set gated.*Held/);
  await page.getByRole("tab", { name: "Decisions" }).click();
  await page.getByText("Approved, not sent yet").waitFor();

  await steer(waiting, { type: "abort" });
  await untilRow(page, /gated:set.*Never sent/);
  await untilFact(page, "Writes", "1 never sent");
  await page.getByText("Approved, never sent").waitFor();
  expect(await timeline(page).getByTitle("Ran for").count()).toBe(0);
  expect(written()).toEqual([]);
});

test("a guided run's page shows its proposals, and an answer that was too unsure to stand", async () => {
  const code = `const { value } = await mcp.lab.echo({ value: {} });\nawait mcp.lab.set({ key: "k", value: [value.id] });`;
  const guided = await run(code, { options: { mode: "guided" } });
  await decide(guided, { action: "approve", confidence: 0.4, reason: "It has no id." });
  const page = await open(`/runs/${guided.id}`);
  await page.getByRole("tab", { name: "Plans" }).click();
  await page
    .getByRole("list", { name: "Searches and proposals" })
    .getByText("Line 2 reads value.id")
    .waitFor();
  await page.getByRole("tab", { name: "Decisions" }).click();
  const record = page.getByRole("listitem").filter({ hasText: "Passed to a person" });
  expect(await record.textContent()).toMatch(/Confidence: 40%.*It has no id\./);
});

test("a write that finishes during an abort was made", async () => {
  const release = lab.hold("set");
  const started = await client.submit({
    tasks: [{ id: "store", tool: "lab:set", args: { key: "a", value: 1 } }],
  });
  await until(() => callsTo("set") === 1);
  await client.command(started.id, { type: "abort" });
  const page = await open(`/runs/${started.id}`);
  await untilStatus(page, "Aborted, winding down");
  release();
  await untilStatus(page, "Aborted");
  await untilCard(page, /store.*Made/);
  await untilRow(page, /lab:set.*Made/);
});

test("a failed run shows its error while its undos wait, and then what it changed and what still stands", async () => {
  const asking = await run(
    `for (const key of ["docs/a.md", "docs/b.md"]) {
  await mcp.gated.set({ key, value: "new" });
  compensate({ tool: "gated:set", args: { key, value: "old" } });
}
await mcp.gated.set({ key: "docs/c.md", value: "new" });`,
    { intent: "Rewrite three notes" },
  );
  await decide(asking, { action: "approve", grant: 1 });
  await decide(await client.run(asking.id, WAIT), { action: "reject", reason: "Not this one" });
  const undoing = await client.run(asking.id, WAIT);
  expect(undoing).toMatchObject({ status: "waiting", endsAs: "failed", error: { name: "PermissionError" } });

  const page = await open("/runs?status=failed&search=b.md+gated:set");
  await page
    .getByRole("row", { name: /Failed, undo waiting.*Rewrite three notes/ })
    .getByRole("link")
    .click();
  await untilStatus(page, "Failed, undo waiting");
  await page.getByRole("alert").getByText("Not this one").waitFor();

  await decide(undoing, { action: "approve" });
  await decide(await client.run(asking.id, WAIT), { action: "reject" });
  await page.getByText("1 undo was never sent, so some of this run's work still stands.").waitFor();
  await untilFact(page, "Writes", "1 made, 1 never sent, 1 undone");
  await page.getByRole("tab", { name: "Changes" }).click();
  expect(await page.getByRole("tabpanel").getByRole("button").allTextContents()).toEqual([
    "Madegated:set docs/a.mdapproved by operator",
    "Undonegated:set docs/b.mdunder a grant",
    "Madegated:set docs/b.mdapproved by operator",
    expect.stringMatching(/^Never sentgated:set docs\/a.md.*rejected/),
    expect.stringMatching(/^Never sentgated:set docs\/c.md.*Not this one/),
  ]);
  expect(written()).toEqual(["new", "new", "old"]);
  await checkPage(page, "changes");
});

test("a read that was fetched early and not used is shown, and code that throws has failed", async () => {
  const early = await run(`const users = await mcp.lab.users({ delayMs: 200 });
const names = users.map((user) => user.no.name).filter(Boolean);
return [names, await mcp.lab.page({})];`);
  const page = await open(`/runs/${early.id}`);
  await untilRow(page, /lab:page.*Fetched early, not used/);
  await untilCard(page, /page lab.*Fetched early, not used/);
  await untilRow(page, /map, filter.*Failed/);
  expect(callsTo("page")).toBe(1);

  const listed = await client.submit({ tasks: [{ id: "sum", code: `throw new Error("no");` }] }, WAIT);
  await page.goto(`/ui/runs/${listed.id}`);
  await untilRow(page, /sum.*Failed/);
});

test("the short id leads to the run, and its page to the one call of 300 that failed", async () => {
  const { id } = await run(`await Promise.allSettled(
  Array.from({ length: 300 }, (_, id) => (id === 177 ? mcp.lab.fail({ id, message: "no" }) : mcp.lab.echo({ id }))),
);`);
  await ended(id);
  const page = await open(`/runs/${id.slice(0, 8)}`);
  await page.getByText("1 of 300 calls failed").getByRole("button", { name: "lab:fail 177" }).click();
  await page
    .getByRole("option", { selected: true })
    .filter({ hasText: /lab:fail 177.*Failed/ })
    .waitFor();
  expect(page.url()).toContain(id);
});

test("a run leads to its fork, which the list marks and which is told of no write that failed", async () => {
  const asking = await run(`await ask.human("Go on?"); await mcp.lab.reject({ message: "no" });`, {
    intent: "Forked",
  });
  await decide(asking, { action: "answer", value: "yes" });
  await ended(asking.id);
  const fork = await client.fork(asking.id, { decision: asking.pending[0].id, action: "reject" }, WAIT);
  expect(fork.forkOf.laterWrites).toEqual([]);
  const page = await open("/runs?search=forked");
  await page.getByRole("img", { name: `Fork of run ${asking.id.slice(0, 8)}` }).waitFor();
  await page.locator("tbody tr").last().getByRole("link").click();
  await page
    .getByText("This run was forked as")
    .getByRole("link", { name: fork.id.slice(0, 8) })
    .waitFor();
});

test("an older page of the list starts at its top", async () => {
  await Promise.all(Array.from({ length: 50 }, () => run("return 1;")));
  const page = await open("/runs", { viewport: { width: 900, height: 400 } });
  await page.getByRole("button", { name: "Older" }).click();
  await page.waitForURL(/cursor/);
  await expect.poll(() => page.evaluate("scrollY"), LONG_WAIT).toBe(0);
});
