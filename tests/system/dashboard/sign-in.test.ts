import type { IssuedKey } from "@reprise/contracts";
import { expect, test } from "vitest";
import { signInLink } from "../../../apps/cli/src/gateway/sign-in-link.ts";
import { checkPage, sharedDashboard } from "./setup.ts";

const { open, client } = await sharedDashboard({ services: ["gateway"] });

const signedIn = (page) => page.getByRole("button", { name: "Sign out" }).waitFor();
const signedOut = (page) => page.getByRole("heading", { name: "Sign in to Reprise" }).waitFor();

test("a link signs in one browser, and leaves no secret where a script or the history could find it", async () => {
  const { url } = await signInLink(client);
  const first = await open("/", { key: null });
  await signedOut(first);
  await first.getByText(`reprise dashboard ${client.url}`, { exact: true }).waitFor();
  await first.goto(url);
  await signedIn(first);
  expect(first.url()).not.toContain("code=");
  expect(await first.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict" }]);

  const second = await open(`/${new URL(url).hash}`, { key: null });
  await second.getByText("This link has been used").waitFor();
  await checkPage(second, "sign-in");

  await first.reload();
  await first.getByRole("button", { name: "Sign out" }).click();
  await signedOut(first);
  expect(await first.context().cookies()).toEqual([]);
});

test("a pasted key signs in on the page that was asked for, until it is revoked", async () => {
  const keys = "/v1/tenants/default/keys";
  const { id, key } = await client.request<IssuedKey>("POST", keys, { body: { role: "approver" } });
  const page = await open("/runs", { key: null });
  const field = page.getByLabel("Key or token");
  for (const wrong of ["rk_wrong", "ключ"]) {
    await field.fill(wrong);
    await field.press("Enter");
    await page.getByText(wrong === "ключ" ? "A key has only" : "The key is not valid").waitFor();
  }
  await field.fill(` ${key} `);
  await field.press("Enter");
  await signedIn(page);
  expect(page.url()).toBe(`${client.url}/ui/runs`);
  expect(await page.evaluate("JSON.stringify([localStorage, sessionStorage])")).not.toContain(key);

  await client.request("DELETE", `${keys}/${id}`);
  await page.reload();
  await signedOut(page);
});

test("the gateway serves the pages under a strict policy, and only the dashboard's own files", async () => {
  const page = await fetch(client.url);
  expect(page.url).toBe(`${client.url}/ui/`);
  const policy = page.headers.get("content-security-policy");
  expect(policy).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|\*|http/);
  expect(page.headers.get("cache-control")).toBe("no-store");

  const [script] = /\/ui\/assets\/[\w-]+\.js/.exec(await page.text()) ?? [];
  expect((await fetch(client.url + script)).headers.get("cache-control")).toContain("immutable");
  expect((await fetch(`${client.url}/ui/logo.svg`)).headers.get("content-type")).toBe("image/svg+xml");
  for (const path of ["gone.js", "..%2f..%2fbuild.json", "%00"]) {
    expect((await fetch(`${client.url}/ui/assets/${path}`)).status).toBe(404);
  }
});
