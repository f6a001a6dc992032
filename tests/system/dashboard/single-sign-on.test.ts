// The hosted layout in Chromium: two replicas on JetStream and PostgreSQL, behind one address, with a real issuer.
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { GatewayClient } from "@reprise/client";
import type { IssuedKey } from "@reprise/contracts";
import { startNats, startPostgres, until } from "@reprise/testing";
import type { Page } from "playwright-core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { IdentityProvider } from "../../../libs/testing/src/identity-provider.ts";
import { Project } from "../../support/product.ts";
import { CORE_SERVICES, OPERATOR_KEY, untilReady, WAIT } from "../../support/system.ts";
import { launchBrowser, PROFILE } from "./browser.ts";
import { checkPage, LONG_WAIT } from "./setup.ts";

const held = new AsyncDisposableStack();
afterAll(() => held.disposeAsync());

const replicas: string[] = [];
let requests = 0;
/** Sends each request to the next replica, so that no two steps of a sign-in can count on meeting the same one. */
const balancer = createServer((request, response) => {
  const { method, headers, url } = request;
  const upstream = forward(
    `${replicas[requests++ % replicas.length]}${url}`,
    { method, headers },
    (reply) => {
      response.writeHead(reply.statusCode!, reply.headers).flushHeaders();
      reply.pipe(response);
    },
  );
  request.pipe(upstream.on("error", () => response.destroy()));
  response.on("close", () => upstream.destroy());
});
await once(balancer.listen(0, "127.0.0.1"), "listening");
held.defer(() => balancer.close().closeAllConnections());
const url = `http://127.0.0.1:${(balancer.address() as AddressInfo).port}`;

const redirect_uris = [`${url}/ui/session/callback`];
const clients = [{ client_id: "dashboard", token_endpoint_auth_method: "none" as const, redirect_uris }];
const [provider, nats, postgres, browser] = await Promise.all([
  new IdentityProvider().listen({ clients }).then((one) => held.use(one)),
  startNats().then((one) => held.use(one)),
  startPostgres().then((one) => held.use(one)),
  launchBrowser().then((one) => held.use(one)),
]);
const config = {
  oidc: { issuer: provider.issuer, audience: url, clientId: "dashboard", scopes: ["crm"] },
  mcpServers: { crm: { url: provider.mcpUrl, oauth: { perPerson: true } } },
  permissions: { crm: { approvalMode: "writes" } },
  learning: { embeddings: "off" },
};
const env = {
  REPRISE_NATS_URL: nats.url,
  REPRISE_DATABASE_URL: postgres.url,
  REPRISE_SECRET_KEY: "a secret key that both replicas share",
};
const project = held.use(new Project(config, env));
const served = await Promise.all([project.serve(), project.serve(["--only", CORE_SERVICES.join()])]);
replicas.push(...served.map(({ client }) => client.url));
await Promise.all(replicas.map(untilReady));

/** Opens a path in a new profile, and signs in to the dashboard through the issuer. */
async function openAs(account: string, path: string): Promise<Page> {
  const page = await browser.newPage({ ...PROFILE, baseURL: url });
  page.setDefaultTimeout(LONG_WAIT.timeout);
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  onTestFinished(() => page.close().then(() => expect(errors).toEqual([])));
  await page.goto(path);
  await page.getByRole("button", { name: "Use single sign-on" }).click();
  await logIn(page, account);
  await page.getByRole("button", { name: "Sign out", exact: true }).waitFor();
  return page;
}

async function logIn(page: Page, account: string): Promise<void> {
  await page.getByLabel("Account").fill(account);
  await page.getByRole("button", { name: "Log in" }).click();
}

async function signInToServer(page: Page, account: string): Promise<void> {
  await page.getByRole("button", { name: "Sign in to crm" }).click();
  await logIn(page, account);
}

async function keyFor(person: string): Promise<string> {
  const operator = new GatewayClient({ url, key: OPERATOR_KEY });
  const body = { role: "agent", person };
  return (await operator.request<IssuedKey>("POST", "/v1/tenants/default/keys", { body })).key;
}

test("people sign in through the issuer, and to a server, and a waiting run goes on as its own person", async () => {
  const first = await openAs("first", "/ui/settings/servers");
  expect(first.url()).toBe(`${url}/ui/settings/servers`);
  await signInToServer(first, "first");
  await first.getByRole("button", { name: "Sign out of crm" }).waitFor();
  await first.getByText("3 tools").waitFor();

  await first.getByRole("link", { name: /Approvals/ }).click();
  const second = await openAs("second", "/ui/approvals");
  const agent = new GatewayClient({ url, key: await keyFor("oidc:second") });
  const { id } = await agent.submit({ code: "return [await mcp.crm.whoami(), await mcp.crm.note()]" }, WAIT);
  await first.getByText("This waits for oidc:second").waitFor();
  await second.getByRole("button", { name: "Sign in to crm" }).waitFor();
  await checkPage(second, "sign-in-request");
  await signInToServer(second, "second");

  await first.getByRole("heading", { name: /crm:note/ }).waitFor();
  await until(async () => {
    // A control that has just appeared ignores input for a moment.
    await first
      .getByRole("button", { name: "Approve", exact: true })
      .click({ timeout: 1000 })
      .catch(() => {});
    return (await agent.run(id, { waitMs: 500, until: "ended" })).status === "completed";
  });
  expect((await agent.run(id, {})).result).toEqual(["second", "second"]);
});

test("reprise login signs in against a remote gateway, and the sign-in page signs out", async () => {
  const remote = { REPRISE_URL: url, REPRISE_KEY: await keyFor("oidc:third") };
  const page = await openAs("third", "/ui/sign-in/crm");
  const login = project.start(["login", "crm"], remote);
  const [address] = await until(() => /http\S+(?=\n)/.exec(login.stderr));
  await page.goto(address);
  await logIn(page, "third");
  await page.getByText("You are signed in, and can close").waitFor();
  expect(await login.ended).toMatchObject({ code: 0, stdout: "Signed in to crm.\n" });

  await page.goto("/ui/sign-in/crm");
  await page.getByRole("button", { name: "Sign out of crm" }).click();
  await page.getByRole("button", { name: "Sign in to crm" }).waitFor();
  await checkPage(page, "server-sign-in");
  await page.goto("/ui/oauth/callback?state=made-up&code=made-up");
  await page.getByText("No sign-in was begun in this tab").waitFor();
});
