// Takes the README's picture: a real run, approved in the browser, against the stand-ins of shop.ts.
import { setTimeout as sleep } from "node:timers/promises";
import { startSystem } from "../../support/system.ts";
import { launchBrowser, signedInPage } from "./browser.ts";
import { openShop, REFUND } from "./shop.ts";

const PICTURE = "docs/images/run.png";
const READING_MS = 3000;

await using shop = await openShop();
await using system = await startSystem({ config: shop.config });
await using browser = await launchBrowser();
const page = await signedInPage(browser, system.client, { viewport: { width: 1440, height: 960 } });

const request = { intent: "Refund the late parcels of order A-1042", args: { order: "A-1042" } };
// The first run also waits for the compiler and a sandbox to start.
await system.client.command((await system.run(REFUND, request)).id, { type: "abort" }, { waitMs: 10_000 });
const { id } = await system.run(REFUND, request);
await page.goto(`/ui/runs/${id}`);
await sleep(READING_MS);
await page.getByRole("button", { name: "Approve" }).click();
await page.getByLabel("Status of the run").getByText("Completed").waitFor();
await page.getByRole("link", { name: "Approvals", exact: true }).waitFor();
await page.getByRole("button", { name: /Sequential/ }).click();
await page.getByRole("tab", { name: "Decisions" }).click();
await page.getByText("Arguments that were shown").click();
await page.mouse.move(0, 0);
await page.screenshot({ path: PICTURE });
console.log(`Saved ${PICTURE}.`);
