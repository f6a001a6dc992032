// The official conformance suite, with Reprise as the client of its servers. Each scenario is a tenant's server.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { GatewayClient } from "@reprise/client";
import { afterAll, expect, test } from "vitest";
import { sharedSystem } from "../../../support/shared.ts";
import { WAIT } from "../../../support/system.ts";
import { newTenant } from "../../../support/tenants.ts";
import { REVISIONS, runSuite } from "./suite.ts";

const SERVER = "/v1/servers/suite";
const SIGN_IN = "/v1/sign-ins/suite";
/** The suite compares it with the client's id, and never fetches it. */
const CLIENT_METADATA = "https://conformance-test.local/client-metadata.json";

const system = await sharedSystem({ config: { tenantServers: { allow: ["127.0.0.1", "localhost"] } } });

function oauthFor({ name, client_id: clientId, client_secret: clientSecret }) {
  if (name === "auth/basic-cimd") return { grant: "authorization_code", clientMetadataUrl: CLIENT_METADATA };
  const grant = name.includes("client-credentials") ? "client_credentials" : "authorization_code";
  return name.startsWith("auth/") ? { grant, clientId, clientSecret } : undefined;
}

/** As a person would, whose browser is sent straight back. */
async function signIn(client: GatewayClient): Promise<void> {
  const { url } = await client.request("POST", SIGN_IN, {
    body: { redirectUri: "http://127.0.0.1:1/callback" },
  });
  if (url === undefined) return;
  expect(new URL(url).hostname).toBe("localhost");
  const back = new URL((await fetch(url, { redirect: "manual" })).headers.get("location"));
  await client.request("POST", `${SIGN_IN}/callback`, { body: Object.fromEntries(back.searchParams) });
}

/** Gives whether it completed. A question is answered with nothing, which leaves its defaults. */
async function call(client: GatewayClient, name: string, input: object): Promise<boolean> {
  const code = "return await mcp.suite[args.name](args.input);";
  let run = await client.submit({ code, args: { name, input } }, WAIT);
  while (run.pending[0]?.kind === "question") {
    const { id, schema } = run.pending[0];
    const value = schema?.properties?.confirmed ? { confirmed: true } : {};
    run = await client.decide(run.id, id, { action: "answer", value }, WAIT);
  }
  return run.status === "completed";
}

function inputFor({ inputSchema: { properties, required = [] } }): object {
  const samples = { string: "text", number: 1, integer: 1, boolean: true, object: {}, array: [], null: null };
  return Object.fromEntries(required.map((name) => [name, samples[properties[name].type]]));
}

async function callAll(client: GatewayClient, { toolCalls }): Promise<boolean> {
  await client.request("GET", SERVER);
  const { tools, status } = (await client.tools()).servers.find((server) => server.name === "suite");
  const outcomes = [status === "up"];
  for (const one of toolCalls ?? tools.map((tool) => ({ name: tool.name, arguments: inputFor(tool) })))
    outcomes.push(await call(client, one.name, one.arguments));
  return outcomes.every(Boolean);
}

async function play(scenario): Promise<void> {
  const { client } = await newTenant(system.client);
  const oauth = oauthFor(scenario);
  await client.request("PUT", SERVER, { body: { url: scenario.url, oauth } });
  try {
    await client.request("PUT", "/v1/policy/servers/suite", { body: { approvalMode: "auto" } });
    const needsPerson = oauth?.grant === "authorization_code";
    if (needsPerson) await signIn(client);
    if ((await callAll(client, scenario)) || !needsPerson) return;
    // The server wants a wider scope, or has another authorization server now.
    await signIn(client);
    await callAll(client, scenario);
  } finally {
    await client.request("DELETE", SERVER);
  }
}

// One at a time, since some scenarios measure how long the client waits.
let turn = Promise.resolve();
const player = createServer((request, response) => {
  turn = turn
    .then(async () => play(await json(request)))
    .then(
      () => void response.end(),
      (error) => void response.writeHead(500).end(String(error)),
    );
});
await once(player.listen(0, "127.0.0.1"), "listening");
afterAll(() => player.close().closeAllConnections());

test.each(REVISIONS)("revision %s", { timeout: 180_000 }, async (revision) => {
  const command = `node ${join(import.meta.dirname, "hand-over.js")} http://127.0.0.1:${player.address().port}`;
  const args = ["client", "--command", command, "--timeout", "150000"];
  expect(await runSuite(args, revision, system.context.dataDir)).toContain("✓ tools_call");
});
