// One gesture acts once, and on what the person saw.
import { calling, ScriptedModel } from "@reprise/testing";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { shared } from "../../support/shared.ts";
import { CORE_SERVICES } from "../../support/system.ts";
import { button } from "./locators.ts";
import { checkPage, LONG_WAIT, PHONE, sharedDashboard } from "./setup.ts";

const model = shared(await new ScriptedModel().listen());
const { open, client, run, lab, written, ended } = await sharedDashboard({
  services: [...CORE_SERVICES, "agent"],
  config: { models: { local: { url: model.url, model: "small-1" } }, chat: { learnerWaitMs: 0 } },
});

/**
 * Presses a button, and then whichever button is in its place as soon as the page has changed so that it can be
 * pressed. It happens within the page, so that a slow machine cannot stretch the gap. Gives the actions sent.
 */
async function pressTwice(first: Locator): Promise<number> {
  await first.click({ trial: true });
  return first.evaluate(async (pressed: HTMLElement) => {
    let actions = 0;
    const { fetch } = window;
    window.fetch = (url, init) => ((actions += init?.headers?.["idempotency-key"] ? 1 : 0), fetch(url, init));
    const { x, y, width, height } = pressed.getBoundingClientRect();
    const inPlace = () => document.elementFromPoint(x + width / 2, y + height / 2)?.closest("button");
    const label = (control: Element) => `${control.ariaLabel} ${control.textContent}`;
    const before = label(pressed);
    const replaced = Promise.withResolvers<HTMLElement>();
    new MutationObserver(() => {
      const next = inPlace();
      if (next && !next.disabled && label(next) !== before) replaced.resolve(next);
    }).observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });
    pressed.click();
    pressed.click();
    (await replaced.promise).click();
    await new Promise((resolve) => setTimeout(resolve));
    return actions;
  });
}

/** The gateway gets the next such action, and the page never hears of it. */
async function loseReply(page: Page, path: string): Promise<void> {
  let isLost = false;
  await page.route(
    ({ pathname }) => pathname.endsWith(path),
    async (route) => {
      if (isLost || route.request().method() !== "POST") return route.fallback();
      isLost = true;
      await route.fetch({ headers: await route.request().allHeaders() });
      return route.abort();
    },
  );
}

const untilUnreachable = (page: Page) => page.getByText("Reprise does not answer").waitFor();

test("a second click on Pause does not resume", async () => {
  const { id } = await run(`await mcp.gated.set({ key: "k", value: 1 });`);
  const page = await open(`/runs/${id}`);
  await button(page, "Approve").waitFor();
  expect(await pressTwice(button(page, "Pause"))).toBe(1);
  await button(page, "Resume").click();
  await button(page, "Pause").waitFor();
  await client.command(id, { type: "abort" });
});

test("a command that is sent again with its key is not taken again", async () => {
  const { id } = await run(`await mcp.gated.set({ key: "k", value: 1 });`);
  const pause = () =>
    client.request("POST", `/v1/runs/${id}/commands`, {
      body: { type: "pause" },
      headers: { "idempotency-key": "once" },
    });
  expect(await pause()).toMatchObject({ paused: true });
  await client.command(id, { type: "resume" });
  expect(await pause()).not.toMatchObject({ paused: true });
  await client.command(id, { type: "abort" });
});

test("Run acts once for a double click and for a retry after a reload, and again when it is meant", async () => {
  const page = await open("/playground");
  await page.getByRole("textbox", { name: "Program" }).press("ControlOrMeta+a");
  await page.keyboard.insertText(`await mcp.lab.append({ key: "k", value: 1 }); return "sto" + "red";`);
  await loseReply(page, "/v1/runs");
  await button(page, "Run").click();
  await untilUnreachable(page);
  await page.reload();
  await button(page, "Run").click();
  await page.getByText('"stored"').waitFor();
  expect(written()).toEqual([1]);

  await button(page, "Run").dblclick();
  await expect.poll(written, LONG_WAIT).toEqual([1, 1]);
  await page.getByText('"stored"').waitFor();
  expect(written()).toEqual([1, 1]);
});

test("a fork starts from the decision that is chosen, once, and says what became of the original's writes", async () => {
  const started = await run(
    `for (const value of [1, 2, 3]) await mcp.gated.append({ key: "k", value }).catch(() => {});`,
  );
  const answer = async (decision: string, given: object) =>
    (await client.decide(started.id, decision, given, { waitMs: LONG_WAIT.timeout })).pending[0]?.id;
  const second = await answer(started.pending[0].id, { action: "approve" });
  const third = await answer(second, { action: "reject", reason: "Too much" });
  const release = lab.hold("append");
  await client.decide(started.id, third, { action: "approve" });
  await expect.poll(() => lab.calls.length, LONG_WAIT).toBe(2);

  const page = await open(`/runs/${started.id}`);
  await button(page, "Fork").click();
  await page.getByRole("radio").first().waitFor();
  expect(await page.getByRole("radio", { checked: true }).count()).toBe(0);
  await page.getByRole("radio", { name: /"value":2.*Rejected by .*Too much/ }).check();
  await checkPage(page, "fork-dialog");
  await loseReply(page, "/fork");
  const approve = page.getByRole("dialog").getByRole("button", { name: "Approve", exact: true });
  await approve.click();
  await untilUnreachable(page);
  await approve.click();
  await page.getByText("The original's later writes: gated:append sent").waitFor();
  release();
  await ended(started.id);
  await page.getByText("The original's later writes: gated:append made").waitFor();
  const { runs: forks } = await client.request("GET", `/v1/runs?forkOf=${started.id}`);
  expect(forks).toHaveLength(1);
  await client.command(forks[0].id, { type: "abort" });
});

test("a second click on Forget does not forget the tool that moves up", async () => {
  for (const tool of ["set", "delete"]) {
    const { id, pending } = await run(
      `await mcp.gated.${tool}({ key: "old", ${tool === "set" ? "value: 1" : ""} });`,
    );
    await client.decide(id, pending[0].id, { action: "approve", remember: "always_allow" });
    await ended(id);
  }
  const page = await open("/settings/policy");
  expect(await pressTwice(button(page, /^Forget/).first())).toBe(1);
  expect(await button(page, /^Forget/).count()).toBe(1);
});

test("chat sends a retry once, keeps drafts apart, marks a decision, names a rejection and stops", async () => {
  const turn = Promise.withResolvers<ReturnType<typeof calling>>();
  model.script(
    () => turn.promise,
    () => new Promise(() => {}),
  );
  const page = await open("/chat");
  const message = page.getByLabel("Message");
  const listed = page.getByRole("navigation", { name: "Conversations" }).getByRole("link");
  await loseReply(page, "/v1/chat");
  await page.getByLabel("Mode").selectOption("simple");
  await message.fill("Store it");
  await message.press("Enter");
  await untilUnreachable(page);
  await message.press("Enter");
  await page.getByText("Working…").waitFor();
  expect((await client.conversations()).conversations).toHaveLength(1);

  await message.fill("Half a thought");
  await button(page, "New chat").click();
  await page.getByText("Ask your own models").waitFor();
  expect(await message.inputValue()).toBe("");
  turn.resolve(calling("gated__append", { key: "chat", value: 9 }));
  await listed.filter({ hasText: "Needs a decision" }).click();
  await button(page, /^Answer.*waiting/).click();
  expect(await message.inputValue()).toBe("Half a thought");

  const [{ id }] = (await client.conversations()).conversations;
  const [decision] = (await client.conversation(id)).messages[0].pending;
  await client.decide(decision.run, decision.id, { action: "reject" });
  await page.getByRole("list", { name: "Calls" }).getByText("rejected").waitFor();
  await checkPage(page, "chat-working");
  await button(page, "Stop").click();
  await page.getByText("Stopped by").waitFor();
  await checkPage(page, "chat-stopped");
});

test("two taps 400 ms apart in one place approve one card", async () => {
  const runs = [];
  for (const value of [1, 2]) runs.push(await run(`await mcp.gated.set({ key: "tap", value: ${value} });`));
  const page = await open("/approvals", { viewport: PHONE });
  await page.getByText("2 decisions to make").waitFor();
  // The page's timers fire in order, so however busy the machine, this is 400 ms after the next card moves up.
  await page.evaluate(`window.tapped = new Promise((resolve) => new MutationObserver((_changes, observer) => {
    const [card, other] = document.querySelectorAll("article");
    if (other) return;
    observer.disconnect();
    setTimeout(() => resolve(card.querySelector("[aria-keyshortcuts=a]").click()), 400);
  }).observe(document.body, { subtree: true, childList: true })), 0`);
  await button(page, "Approve").first().click();
  await page.evaluate("tapped");
  await button(page, "Reject").click();
  await button(page, "Reject").click();
  await Promise.all(runs.map(({ id }) => ended(id)));
  expect(written()).toEqual([1]);
});

test("a double click on Answer does not answer the next question", async () => {
  const { id } = await run(`
    const schema = { type: "string", default: "yes" };
    return [await ask.human({ question: "First?", schema }), await ask.human({ question: "Second?", schema })];`);
  const page = await open(`/runs/${id}`);
  await page.getByRole("textbox", { name: "Answer" }).waitFor();
  await page.evaluate(`new MutationObserver((_changes, observer) => {
    if (!document.querySelector("article h2")?.textContent.startsWith("Second")) return;
    observer.disconnect();
    document.querySelector("article [type=submit]").click();
  }).observe(document.body, { subtree: true, childList: true })`);
  await button(page, "Answer").dblclick();
  const second = page.getByRole("article", { name: "Second?" });
  await second.getByRole("textbox").fill("no");
  await button(second, "Answer").click();
  expect((await ended(id)).result).toEqual(["yes", "no"]);
});
