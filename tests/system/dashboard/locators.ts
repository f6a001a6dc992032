import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";

export const MARKUP = '<img src="x" onerror="alert(1)"><b>bold</b>';

export function button(within: Page | Locator, name: string | RegExp): Locator {
  return within.getByRole("button", { name, exact: true });
}

export function inDialog(page: Page, name: string): Locator {
  return button(page.getByRole("dialog"), name);
}

/** `MARKUP` is on the page as text, and made no element. */
export async function expectInert(page: Page): Promise<void> {
  await page.getByText("<b>bold</b>").first().waitFor();
  expect(await page.locator("main :is(img, b)").count()).toBe(0);
}
