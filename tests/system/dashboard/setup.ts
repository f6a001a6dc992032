// Real Chromium in front of a whole system. One of each serves all the tests of a file.
import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { GatewayClient } from "@reprise/client";
import type { BrowserContext, Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { signInLink } from "../../../apps/cli/src/gateway/sign-in-link.ts";
import { sharedSystem } from "../../support/shared.ts";
import { OPERATOR_KEY, type SystemOptions } from "../../support/system.ts";
import { DESKTOP, launchBrowser, PROFILE } from "./browser.ts";

export const PHONE = { width: 390, height: 844 };
/** For `expect.poll`, whose own timeout is too short for a busy machine. */
export const LONG_WAIT = { timeout: 45_000 };

interface OpenOptions {
  /** The operator's unless given. With null, nobody is signed in. */
  readonly key?: string | null;
  readonly viewport?: typeof DESKTOP;
}

/** Collects uncaught errors, breaches of the content security policy, and requests to anywhere else. */
async function watchForFaults(context: BrowserContext, origin: string): Promise<string[]> {
  const faults: string[] = [];
  context.on("weberror", (error) => faults.push(`Uncaught: ${error.error().stack}`));
  context.on("dialog", (dialog) => void (faults.push(`Dialog: ${dialog.message()}`), dialog.dismiss()));
  context.on("request", (request) => {
    if (new URL(request.url()).origin !== origin) faults.push(`Foreign request: ${request.url()}`);
  });
  await context.exposeFunction("reportViolation", (text: string) => faults.push(`Violation: ${text}`));
  await context.addInitScript(`addEventListener("securitypolicyviolation", (event) =>
    reportViolation([event.violatedDirective, event.blockedURI, event.sourceFile, event.sample].join(" ")), true)`);
  return faults;
}

export async function sharedDashboard(options?: SystemOptions) {
  const [system, browser] = await Promise.all([sharedSystem(options), launchBrowser()]);
  afterAll(() => browser.close());
  const { url } = system.client;

  /** Opens a path under /ui in a new browser profile. A fault in any of its pages fails the test. */
  async function open(
    path: string,
    { key = OPERATOR_KEY, viewport = DESKTOP }: OpenOptions = {},
  ): Promise<Page> {
    const context = await browser.newContext({ ...PROFILE, viewport, baseURL: url });
    context.setDefaultTimeout(LONG_WAIT.timeout);
    const faults = await watchForFaults(context, url);
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    const code = key === null ? "" : new URL((await signInLink(new GatewayClient({ url, key }))).url).hash;
    const page = await context.newPage();
    await page.goto(`/ui${path}${code}`);
    return page;
  }

  return { ...system, open };
}

/** A click waits for its control to take input. A key press has no control, so it waits for them all. */
export async function press(page: Page, key: string): Promise<void> {
  await page.locator("button[aria-disabled]").first().waitFor({ state: "detached" });
  await page.keyboard.press(key);
}

async function accessibilityFaults(page: Page): Promise<string[]> {
  // Sending and compiling axe again would take as long as running it.
  const axeSource = (await page.evaluate("'axe' in window")) ? "// It is loaded." : undefined;
  const axe = new AxeBuilder({ page, axeSource }).options({ resultTypes: ["violations"] });
  // The other mode opens a second page, which only frames from other origins need.
  const { violations } = await axe.setLegacyMode().analyze();
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
}

/** With REPRISE_SCREENSHOTS=FOLDER, saves the page as NAME.png there. */
async function saveScreenshot(page: Page, name: string): Promise<void> {
  const folder = process.env.REPRISE_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}

/** The page as it is now passes axe, in light on a desktop and in dark on a phone, and fits both widths. */
export async function checkPage(page: Page, name: string): Promise<void> {
  const viewport = page.viewportSize() ?? DESKTOP;
  for (const [look, size, colorScheme] of [
    ["desktop", DESKTOP, "light"],
    ["phone", PHONE, "dark"],
  ] as const) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    expect.soft(await accessibilityFaults(page), `${name}, ${look}`).toEqual([]);
    const width = await page.evaluate("document.documentElement.scrollWidth");
    expect.soft(width, `the width of ${name}, ${look}`).toBeLessThanOrEqual(size.width);
    await saveScreenshot(page, `${name}-${look}`);
  }
  await page.setViewportSize(viewport);
  await page.emulateMedia({ colorScheme: "light" });
}
