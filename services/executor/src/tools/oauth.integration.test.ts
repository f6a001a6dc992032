import type { Bus } from "@reprise/bus";
import { type HttpServer, parseConfig } from "@reprise/config";
import { signInCallback } from "@reprise/contracts";
import { beginSignIn, completeSignIn, Vault } from "@reprise/upstream";
import { until } from "@reprise/testing";
import { deriveKey } from "@reprise/util/derived-keys";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { AuthorizationServer } from "./fixtures/authorization-server.ts";
import { openToolbox, sharedBus, valueOf } from "./fixtures/test-toolbox.ts";
import { MockServer, said } from "./fixtures/mock-server.ts";

async function setUp(oauth?: object) {
  const mock = await MockServer.start();
  const config = { mcpServers: { crm: { url: mock.url, oauth } } };
  const [issuer, bus] = [new AuthorizationServer(mock), await sharedBus()];
  const entry = parseConfig(config).mcpServers.crm as HttpServer;
  return { mock, issuer, bus, entry, open: () => openToolbox(config, { bus }) };
}

const vaultKey = deriveKey(Buffer.alloc(32, "test"), "vault");
const vaultOn = (bus: Bus) => new Vault(bus.records, "default", { vaultKey });

async function logIn({ bus, entry }: { bus: Bus; entry: HttpServer }) {
  const attempt = { account: { name: "crm", entry, vault: vaultOn(bus) }, by: "operator" };
  const { url } = await beginSignIn(attempt, { redirectUrl: "http://127.0.0.1/callback" });
  const { headers } = await fetch(url!, { redirect: "manual" });
  const callback = signInCallback.parse(Object.fromEntries(new URL(headers.get("location")!).searchParams));
  await completeSignIn(attempt, callback, { listsTools: false });
}

describe("OAuth", () => {
  it("asks for a sign-in, and takes it up once it is there", async () => {
    const crm = await setUp();
    const { server, call } = await crm.open();
    expect((await server("crm"))?.problem).toBe('The server "crm" needs a sign-in. Run: reprise login crm');

    await logIn(crm);

    await until(async () => (await server("crm"))?.status === "up");
    expect(await call("crm:work")).toEqual(valueOf("done"));
  });

  it("ten parallel calls with an expired token, on two executors: one refresh, and each call runs once", async () => {
    const crm = await setUp();
    await logIn(crm);
    const executors = [await crm.open(), await crm.open()];
    await Promise.all(executors.map(({ call }) => call("crm:work")));
    crm.issuer.accessTokens.clear();

    const results = await Promise.all(
      Array.from({ length: 10 }, (_, n) => executors[n % 2]!.call("crm:work", { n })),
    );

    expect(results).toEqual(Array(10).fill(valueOf("done")));
    expect(crm.issuer.grants).toEqual(["authorization_code", "refresh_token"]);
    expect(crm.mock.calls).toHaveLength(12);
  });

  it("renews a token that is about to expire before the call leaves", async () => {
    const crm = await setUp();
    await logIn(crm);
    const { call } = await crm.open();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_590_000 });
    onTestFinished(() => void vi.useRealTimers());

    expect(await call("crm:work")).toEqual(valueOf("done"));
    expect(crm.issuer.grants).toEqual(["authorization_code", "refresh_token"]);
  });

  it("keeps its refresh token through an outage, and gives it up once it is refused", async () => {
    const crm = await setUp();
    await logIn(crm);
    const { call } = await crm.open();

    crm.issuer.accessTokens.clear();
    crm.issuer.isDown = true;
    expect(await call("crm:work")).toMatchObject({ kind: "unsent" });
    crm.issuer.isDown = false;
    expect(await call("crm:work")).toEqual(valueOf("done"));

    crm.issuer.accessTokens.clear();
    crm.issuer.refreshTokens.clear();
    expect(await call("crm:work")).toEqual({
      kind: "error",
      message: expect.stringContaining("reprise login crm"),
      needsSignIn: true,
    });
    expect(crm.mock.calls).toHaveLength(1);
  });

  it("stores no token in the clear, and quotes none", async () => {
    const crm = await setUp();
    const put = vi.spyOn(crm.bus.records, "put");
    await logIn(crm);
    const { call } = await crm.open();
    crm.mock.onCall = ({ request, answer }) =>
      answer({ ...said(`Bad ${request.headers.authorization}`), isError: true });

    expect(await call("crm:work")).toEqual({ kind: "error", message: "Bad Bearer [secret]" });
    expect(put).toHaveBeenCalled();
    expect(JSON.stringify(put.mock.calls)).not.toMatch(/(access|refresh)-[0-9a-f]{8}/);
  });

  it("uses client credentials with no person, and says when they are refused", async () => {
    const good = await setUp({
      grant: "client_credentials",
      clientId: "robot",
      clientSecret: "robot-secret",
    });
    const bad = await setUp({ grant: "client_credentials", clientId: "robot", clientSecret: "wrong-secret" });
    const { call } = await good.open();
    good.issuer.accessTokens.clear();

    expect(await call("crm:work")).toEqual(valueOf("done"));
    expect(good.issuer.grants).toEqual(["client_credentials", "client_credentials"]);
    expect((await (await bad.open()).server("crm"))?.problem).toBe(
      'The client credentials of "crm" were refused (invalid_client).',
    );
  });

  it("uses a token that was stored before sign-ins had an id or a person", async () => {
    const crm = await setUp();
    crm.issuer.accessTokens.add("stored");
    const tokens = { access_token: "stored", token_type: "Bearer" };
    await vaultOn(crm.bus).write(`oauth/["crm","${crm.mock.url}",null,null]`, JSON.stringify({ tokens }));

    expect(await (await crm.open()).call("crm:work")).toEqual(valueOf("done"));
  });
});
