// Whether a run's page stays responsive as the run grows: 1,000 calls against 10, in Chromium with no GPU.
// Usage: npm run bench -- dashboard
import type { RunRequest } from "@reprise/contracts";
import type { Page } from "playwright-core";
import { startSystem } from "../tests/support/system.ts";
import { launchBrowser, signedInPage } from "../tests/system/dashboard/browser.ts";
import { median, timed } from "./support/statistics.ts";

const OPENINGS = 3;
const PRESSES = 15;

const SHAPES: Record<string, (calls: number) => RunRequest> = {
  loop: (calls) => ({ code: `for (let i = 0; i < ${calls}; i++) await mcp.lab.echo({ value: i });` }),
  "task list": (calls) => ({
    tasks: Array.from({ length: calls }, (_, i) => ({ id: `t${i}`, tool: "lab:echo", args: { value: i } })),
  }),
};

/** From the next key press to the end of the frame that shows it. */
const NEXT_PRESS_MS = `window.pressMs = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) =>
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp))),
  { once: true, capture: true })); undefined`;

async function pressMs(page: Page, selector: string, key: string): Promise<number> {
  await page.locator(selector).focus();
  const samples: number[] = [];
  for (let press = 0; press < PRESSES; press += 1) {
    await page.evaluate(NEXT_PRESS_MS);
    await page.keyboard.press(key);
    samples.push(await page.evaluate<number>("pressMs"));
  }
  return Math.round(median(samples));
}

async function openMs(page: Page, run: string): Promise<number> {
  const samples: number[] = [];
  const open = async (): Promise<void> => {
    await page.goto(`/ui/runs/${run}`);
    await page.locator('[aria-label="Status of the run"]', { hasText: "Completed" }).waitFor();
  };
  for (let opening = 0; opening < OPENINGS; opening += 1) samples.push(await timed(open));
  return Math.round(median(samples));
}

await using system = await startSystem();
await using browser = await launchBrowser();
const page = await signedInPage(browser, system.client);
const rows = [];
for (const [shape, requestOf] of Object.entries(SHAPES)) {
  for (const calls of [10, 1000]) {
    const { id, status, error } = await system.client.submit(requestOf(calls), { waitMs: 60_000 });
    if (status !== "completed") throw new Error(`${status}: ${error?.message}`);
    rows.push({
      shape,
      calls,
      "open, ms": await openMs(page, id),
      "select a call, ms": await pressMs(page, '[aria-label="Timeline"]', "ArrowDown"),
      "step the journal, ms": await pressMs(page, '[aria-label="Journal entry"]', "ArrowLeft"),
      elements: await page.locator("main *").count(),
    });
  }
}
console.table(rows);
