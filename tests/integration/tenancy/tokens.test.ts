import {
  Client,
  ClientCredentialsProvider,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { until } from "@reprise/testing";
import { SignJWT, UnsecuredJWT } from "jose";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { shared } from "../../support/shared.ts";
import { startHosting } from "./hosting.ts";
import { AUDIENCE, MockIssuer } from "./mock-issuer.ts";

const MINUTE_MS = 60_000;

const [issuer, stranger] = [await new MockIssuer().listen(), await new MockIssuer().listen()];
const hosting = shared(
  await startHosting({
    oidc: {
      issuer: issuer.url,
      audience: AUDIENCE,
      tenantClaim: "org",
      roleClaim: "access.roles",
      scopes: ["mcp"],
    },
    mcp: { waitMs: 3_600_000 },
  }),
);
const gateway = await hosting.startReplica();
await gateway.operator.send("POST", "/v1/tenants", { id: "acme" });

afterAll(() => {
  vi.useRealTimers();
  for (const each of [issuer, stranger]) each.close();
});

const me = async (token: string | Promise<string>) => gateway.as(await token).send("GET", "/v1/me");

/** Moves the date on, and holds it there. Timers are left alone. */
function skip(ms: number): void {
  vi.setSystemTime(Date.now() + ms);
}

describe("a token", () => {
  test.each([
    [["agent"], "agent"],
    [["viewer", "approver", "agent"], "approver"],
    ["openid admin", "admin"],
    [["operator", "admin"], "admin"],
  ])("with the roles %j has the role %s", async (roles, role) => {
    expect((await me(issuer.token({ access: { roles } }))).body).toEqual({
      tenant: "acme",
      id: "oidc:ana",
      role,
    });
  });

  test.each([
    [{ name: "Night shift", email: "night@example.com" }, "Night shift"],
    [{ name: "\u001b[2J", email: "night@example.com" }, "night@example.com"],
  ])("with the claims %j is called %s", async (claims, name) => {
    const token = issuer.token({ access: { roles: ["agent"] }, ...claims });
    expect((await me(token)).body).toMatchObject({ id: "oidc:ana", name });
  });

  test.each([
    [{ access: { roles: ["operator"] }, org: "default" }, 403, "none of the roles"],
    [{ access: undefined }, 403, "none of the roles"],
    [{ aud: "another" }, 401, '"aud"'],
    [{ iss: stranger.url }, 401, '"iss"'],
    [{ exp: 1 }, 401, "expired"],
    [{ exp: undefined }, 401, '"exp" is missing'],
    [{ nbf: 1e11 }, 401, '"nbf"'],
    [{ sub: undefined }, 401, "no subject"],
    [{ org: undefined }, 401, "one tenant"],
    [{ org: ["acme", "default"] }, 401, "one tenant"],
    [{ org: "acme.*" }, 401, "one tenant"],
    [{ org: "nobody" }, 401, "no tenant nobody"],
  ])("with %j is refused", async (claims, status, cause) => {
    expect((await me(issuer.token(claims))).body).toMatchObject({
      status,
      detail: expect.stringContaining(cause),
    });
  });

  test("that the issuer has not signed is refused", async () => {
    const [head, payload, signature] = (await issuer.token()).split(".");
    const claims = JSON.parse(Buffer.from(payload, "base64url").toString());
    const promoted = Buffer.from(JSON.stringify({ ...claims, access: { roles: "admin" } })).toString(
      "base64url",
    );
    const [publicKey] = issuer.published;
    const forged = [
      `${head}.${promoted}.${signature}`,
      stranger.token({ iss: issuer.url }),
      new UnsecuredJWT(claims).encode(),
      new SignJWT(claims)
        .setProtectedHeader({ alg: "HS256", kid: publicKey.kid })
        .sign(Buffer.from(JSON.stringify(publicKey))),
      "a.b.c",
    ];
    for (const token of forged) expect((await me(token)).status).toBe(401);
    expect(stranger.requests).toEqual([]);
  });
});

test("an MCP client finds the issuer from the refusal alone", async () => {
  const refusal = await fetch(`${gateway.url}/mcp`, { method: "POST" });
  const metadata = `${gateway.url}/.well-known/oauth-protected-resource/mcp`;
  expect(refusal.headers.get("www-authenticate")).toBe(
    `Bearer realm="reprise", resource_metadata="${metadata}", scope="mcp"`,
  );

  const authProvider = new ClientCredentialsProvider({
    clientId: "agent",
    clientSecret: "secret",
    expectedIssuer: issuer.url,
  });
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp`), { authProvider }));
  onTestFinished(() => client.close());
  const reply = await client.callTool({ name: "execute", arguments: { code: "return 6 * 7;" } });
  expect(reply.structuredContent).toMatchObject({ result: 42 });
});

describe("what a credential has open ends", () => {
  const LONG = "await new Promise((done) => setTimeout(done, 36_000_000));";

  /** Opens a stream, a wait and an MCP call, and gives the promise of their ends. */
  async function openWith(key: string) {
    const headers = { authorization: `Bearer ${key}` };
    const { id } = await gateway.as(key).client.submit({ code: LONG });
    const before = gateway.activeRequests();
    const mcp = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "execute", arguments: { code: LONG } },
    };
    const requests = [
      fetch(`${gateway.url}/v1/runs/${id}/events`, { headers: { ...headers, accept: "text/event-stream" } }),
      fetch(`${gateway.url}/v1/runs/${id}?wait=3600000&until=ended`, { headers }),
      fetch(`${gateway.url}/mcp`, {
        method: "POST",
        headers: {
          ...headers,
          accept: "application/json, text/event-stream",
          "content-type": "application/json",
        },
        body: JSON.stringify(mcp),
      }),
    ];
    const ended = Promise.all(
      requests.map(async (request) => (await (await request).text(), (await request).status)),
    );
    await until(() => gateway.activeRequests() === before + requests.length);
    return { ended };
  }

  test("when the key is revoked on another replica, or the token expires", async () => {
    const other = await hosting.startReplica();
    onTestFinished(other.stop);
    const [revoked, kept] = [await gateway.newTenant(), await gateway.newTenant()];
    const ofKey = await openWith(revoked.key);
    const ofToken = await openWith(await issuer.token({ exp: Math.floor(Date.now() / 1000) + 600 }));
    const ofKept = await openWith(kept.key);

    await other.operator.send("DELETE", `/v1/tenants/${revoked.id}/keys/${revoked.keyId}`);
    expect(await ofKey.ended).toEqual([200, 200, 200]);
    await until(() => gateway.activeRequests() === 6);
    skip(11 * MINUTE_MS);
    await ofToken.ended;
    await other.operator.send("DELETE", `/v1/tenants/${kept.id}/keys/${kept.keyId}`);
    await ofKept.ended;
  });
});

test("the issuer's keys are followed as they rotate, without a request for each unknown one", async () => {
  const old = await issuer.token();
  await issuer.rotate();
  skip(MINUTE_MS);
  issuer.requests.length = 0;
  expect([(await me(issuer.token())).status, (await me(old)).status]).toEqual([200, 200]);
  await Promise.all(Array.from({ length: 10 }, () => me(stranger.token({ iss: issuer.url }))));
  expect(issuer.requests).toEqual(["/keys"]);

  issuer.published.shift();
  skip(11 * MINUTE_MS);
  expect((await me(old)).status).toBe(401);
});

test("an issuer that is down makes tokens wait, and not keys", async () => {
  issuer.isDown = true;
  skip(11 * MINUTE_MS);
  expect([(await me(issuer.token())).status, (await me(gateway.operator.key)).status]).toEqual([503, 200]);
  issuer.isDown = false;
  skip(MINUTE_MS);
  expect((await me(issuer.token())).status).toBe(200);
});
