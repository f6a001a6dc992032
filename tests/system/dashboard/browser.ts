import type { GatewayClient } from "@reprise/client";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { signInLink } from "../../../apps/cli/src/gateway/sign-in-link.ts";
import { obtainChromium } from "../../../libs/testing/src/chromium.ts";

export const DESKTOP = { width: 1440, height: 900 };
export const PROFILE = { viewport: DESKTOP, reducedMotion: "reduce", locale: "en-GB" } as const;

const QUIET_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--disable-gpu",
  "--no-first-run",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** A Chromium that reaches only loopback. */
export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: obtainChromium(), args: QUIET_FLAGS });
}

/** The list of runs in a new profile, signed in with the client's key. */
export async function signedInPage(
  browser: Browser,
  client: GatewayClient,
  options?: BrowserContextOptions,
): Promise<Page> {
  const page = await browser.newPage({ ...PROFILE, baseURL: client.url, ...options });
  await page.goto((await signInLink(client)).url);
  await page.getByRole("heading", { name: "Runs", exact: true }).waitFor();
  return page;
}
