import { until } from "@reprise/testing";
import { describe, expect, test, vi } from "vitest";
import { MockServer, said, serve } from "../../../services/executor/src/tools/fixtures/mock-server.ts";
import { shared, sharedLab } from "../../support/shared.ts";
import { startHosting } from "./hosting.ts";

const SET = `return await mcp.crm.set({ key: "k", value: 1 });`;
const GET = `return (await mcp.crm.get({ key: "k" })).value;`;

const [lab, otherLab] = [await sharedLab(), await sharedLab()];
const hosting = shared(
  await startHosting({
    mcpServers: {
      filed: { url: `${lab.url}?key=the-files-secret` },
      unruled: { url: lab.url },
    },
    permissions: { filed: { approvalMode: "writes", tools: { delete: { approvalMode: "deny" } } } },
    // The mocks may be reached by this name, and not by their address.
    tenantServers: { allow: ["localhost"], max: 3 },
  }),
);
const [one, two] = [await hosting.startReplica(), await hosting.startReplica()];
const { operator, newTenant } = one;
const byName = (url: string) => url.replace("127.0.0.1", "localhost");
const crm = { url: byName(lab.url) };

describe("a registered server", () => {
  test("serves its tenant at once, on every replica, and no other tenant", async () => {
    const [acme, rival] = [await newTenant(), await newTenant()];
    expect(await acme.register("crm", crm, "auto")).toMatchObject({
      definedIn: "api",
      status: "up",
      tools: 13,
      address: new URL(crm.url).origin,
    });
    const runs = await Promise.all(
      [acme, two.as(acme.key), acme, two.as(acme.key)].map(({ run }) => run(SET)),
    );
    expect(runs.map(({ result }) => result)).toEqual(runs.map(() => ({ ok: true })));
    for (const stranger of [rival, operator])
      expect((await stranger.run(SET)).error?.message).toContain('There is no server "crm"');
    expect(await rival.get("/v1/servers")).toEqual({ servers: [] });
    expect(lab.writes).toHaveLength(4);
  });

  test("asks before every call until it has a policy, and follows each change of that", async () => {
    const acme = await newTenant();
    await acme.register("crm", crm);
    expect((await acme.run(GET)).status).toBe("waiting");
    await acme.send("PUT", "/v1/policy/servers/crm", { approvalMode: "writes" });
    expect((await acme.run(GET)).status).toBe("completed");
    const waiting = await acme.run(SET);
    await two.as(acme.key).send("PUT", "/v1/policy/servers/crm", { approvalMode: "deny" }, "*");
    expect((await acme.approve(waiting)).error?.name).toBe("PermissionError");
    expect(lab.writes).toEqual([]);
    expect((await acme.send("DELETE", "/v1/policy/servers/crm")).body).toEqual({
      server: "crm",
      version: expect.any(String),
    });
    expect((await acme.run(GET)).status).toBe("waiting");
  });

  test("once removed, takes its policy with it and fails the call that waited for it", async () => {
    const acme = await newTenant();
    await acme.register("crm", crm, "writes");
    const waiting = await acme.run(SET);
    expect((await acme.send("DELETE", "/v1/servers/crm")).body).toEqual({ servers: [] });
    expect((await acme.get("/v1/tools")).servers.map(({ name }) => name)).toEqual(["std"]);
    expect((await acme.approve(waiting)).error?.message).toContain('There is no server "crm"');
    expect(lab.writes).toEqual([]);
    await acme.register("crm", crm);
    expect((await acme.get("/v1/policy")).servers).toEqual([{ server: "crm", version: expect.any(String) }]);
  });

  test("at a new address inherits no approval, given or remembered", async () => {
    const acme = await newTenant();
    await acme.register("crm", crm, "writes");
    const waiting = await acme.run(SET);
    await acme.approve(await acme.run(`await mcp.crm.append({ key: "l" });`), { remember: "always_allow" });
    expect((await acme.get("/v1/policy/amendments")).amendments).toHaveLength(1);

    await acme.register("crm", { url: byName(otherLab.url) });
    expect((await acme.get("/v1/policy/amendments")).amendments).toEqual([]);
    const askedAgain = await acme.approve(waiting);
    expect(askedAgain.pending[0]?.reason).toContain("has changed");
    expect(otherLab.writes).toEqual([]);
    expect((await acme.approve(askedAgain)).status).toBe("completed");
    expect(otherLab.writes).toHaveLength(1);
  });

  test("with new credentials keeps its approvals, but not its cached reads", async () => {
    const acme = await newTenant();
    await acme.register("crm", crm, "writes", { get: { cacheTtlMs: 600_000 } });
    const waiting = await acme.run(SET);
    const isCached = async () => (lab.reset(), await acme.run(GET), lab.calls.length === 0);
    await until(async () => (await Promise.all([isCached(), isCached()])).every(Boolean));
    await lab.call("set", { key: "k", value: "another account's" });

    await acme.register("crm", { ...crm, headers: { Authorization: "Bearer second-token" } });
    const reads = await Promise.all([1, 2, 3, 4].map(() => acme.run(GET)));
    expect(reads.map(({ result }) => result)).toEqual(reads.map(() => "another account's"));
    expect((await acme.approve(waiting)).status).toBe("completed");
  });

  test("lets a write in flight finish when it is removed", async () => {
    const acme = await newTenant();
    await acme.register("crm", crm, "auto");
    const release = lab.hold("set");
    const running = acme.run(SET);
    await until(() => lab.writes.length > 0);
    await acme.send("DELETE", "/v1/servers/crm");
    release();
    expect(await running).toMatchObject({ status: "completed", result: { ok: true } });
  });

  test("gets its text as it was written, whatever the host's environment holds", async () => {
    vi.stubEnv("HOST_SECRET", "the host's own");
    const mock = await MockServer.start();
    const acme = await newTenant();
    await acme.register(
      "crm",
      { url: `${byName(mock.url)}?a=\${HOST_SECRET}`, headers: { "X-A": "${HOST_SECRET}" } },
      "auto",
    );
    await acme.run("await mcp.crm.work();");
    vi.unstubAllEnvs();
    const { url, headers } = mock.calls[0].request;
    expect([url, headers["x-a"]]).toEqual(["/mcp?a=${HOST_SECRET}", "${HOST_SECRET}"]);
  });

  test.each([
    ["crm", { command: "sh", args: ["-c", "true"] }, "Only the operator can configure a command"],
    ["crm", { ...crm, envFile: "/etc/hostname" }, "envFile"],
    ["crm", { url: "file:///etc/hostname" }, "http:// or https://"],
    ["crm", { ...crm, headers: { Host: "other" } }, "cannot be set"],
    ["crm", { ...crm, headers: { "X-A": "a\r\nX-B: b" } }, "one line"],
    ["std", crm, "reserved"],
    ["a:b", crm, "colon"],
    ["__proto__", crm, "needs a name"],
  ])("%s as %j is refused", async (name, entry, cause) => {
    expect(await operator.register(name, entry)).toMatchObject({
      status: 400,
      detail: expect.stringContaining(cause),
    });
  });

  test("is down while its list of tools is too large", async () => {
    const mock = await MockServer.start();
    const description = "x".repeat(900_000);
    mock.onList = (cursor) => ({ tools: [{ name: `t${cursor}`, description }], nextCursor: `${cursor}+` });
    const acme = await newTenant();
    expect((await acme.register("crm", { url: byName(mock.url) })).problem).toContain("over the limit");
    await acme.send("DELETE", "/v1/servers/crm");
  });

  test("counts against the tenant's limit, unless it replaces another", async () => {
    const acme = await newTenant();
    const replies = await Promise.all(
      ["a", "b c", "constructor", "d"].map((name) => acme.register(name, crm)),
    );
    expect(replies.filter(({ detail }) => detail?.includes("tenantServers.max"))).toHaveLength(1);
    const { servers } = await acme.get("/v1/servers");
    expect(servers).toHaveLength(3);
    expect(await acme.register(servers[0].name, { ...crm, timeoutMs: 5000 })).toMatchObject({
      timeoutMs: 5000,
    });
  });
});

describe("the configuration file", () => {
  const verdictsOf = async (server: string) => {
    const { tools } = (await operator.get("/v1/tools")).servers.find(({ name }) => name === server);
    return ["get", "set", "delete"].map((tool) => tools.find(({ name }) => name === tool).verdict);
  };

  test("has its servers shown, but not changed", async () => {
    const listing = await operator.get("/v1/servers");
    expect(listing.servers[0]).toMatchObject({ name: "filed", definedIn: "file", status: "up" });
    expect(JSON.stringify(listing)).not.toContain("the-files-secret");
    expect((await operator.send("PUT", "/v1/servers/filed", crm)).status).toBe(409);
    expect((await operator.send("DELETE", "/v1/servers/filed")).status).toBe(409);
  });

  test("has its policy tightened, but never loosened", async () => {
    const own = {
      approvalMode: "auto",
      tools: { get: { approvalMode: "hil" }, delete: { approvalMode: "auto" } },
    };
    const { body } = await operator.send("PUT", "/v1/policy/servers/filed", own);
    expect(body).toMatchObject({ file: { approvalMode: "writes" }, own });
    expect(await verdictsOf("filed")).toEqual(["ask", "ask", "deny"]);
    await operator.send("DELETE", "/v1/policy/servers/filed");
    expect(await verdictsOf("filed")).toEqual(["allow", "ask", "deny"]);
    await operator.send("PUT", "/v1/policy/servers/unruled", { approvalMode: "writes" });
    expect(await verdictsOf("unruled")).toEqual(["allow", "ask", "ask"]);
  });
});

describe("the address guard", () => {
  async function forbiddenPlace() {
    const requests: string[] = [];
    const origin = await serve(
      (request, response) => (requests.push(request.url!), response.writeHead(404).end()),
    );
    return { origin, requests };
  }

  test("refuses an address when it is registered", async () => {
    const { origin, requests } = await forbiddenPlace();
    for (const url of [origin, origin.replace("127.0.0.1", "0x7f.1")])
      expect((await operator.register("inside", { url })).detail).toContain("tenantServers.allow");
    expect(requests).toEqual([]);
  });

  test("refuses a name that resolves to one when it connects", async () => {
    const { origin, requests } = await forbiddenPlace();
    await using strict = await startHosting({});
    const replica = await strict.startReplica();
    const view = await replica.operator.register("inside", { url: byName(origin) });
    expect(view).toMatchObject({
      status: "down",
      problem: expect.stringContaining("its address is not public"),
    });
    expect(requests).toEqual([]);
  });

  const json = { "content-type": "application/json" };
  /** Each answers a request to `own` in a way that leads to `inside`, if it is one that it wants to answer. */
  const REDIRECTS: Record<
    string,
    (path: string, own: string, inside: string) => [number, object, unknown?] | undefined
  > = {
    "a redirect": (_path, _own, inside) => [307, { location: inside }],
    "an SSE endpoint": (_path, _own, inside) => [
      200,
      { "content-type": "text/event-stream" },
      `event: endpoint\ndata: ${inside}\n\n`,
    ],
    "resource metadata": (path, _own, inside) =>
      path === "/mcp" ? [401, { "www-authenticate": `Bearer resource_metadata="${inside}"` }] : undefined,
    "an authorization server": (path, own, inside) =>
      path.includes("protected-resource")
        ? [200, json, { resource: `${own}/mcp`, authorization_servers: [inside] }]
        : undefined,
    "a token endpoint": (path, own, inside) =>
      path.includes("authorization-server")
        ? [
            200,
            json,
            {
              issuer: own,
              authorization_endpoint: own,
              token_endpoint: inside,
              response_types_supported: ["code"],
            },
          ]
        : undefined,
  };

  test.each(Object.keys(REDIRECTS))("is not led past by %s", async (route) => {
    const { origin, requests } = await forbiddenPlace();
    let wasTried = false;
    const own: string = byName(
      await serve(({ url }, response) => {
        const reply = REDIRECTS[route](url!, own, `${origin}/inside`);
        const [status, headers, body] = reply ?? [url === "/mcp" ? 401 : 404, {}];
        wasTried ||= reply !== undefined;
        response
          .writeHead(status, { ...headers })
          .end(typeof body === "string" ? body : JSON.stringify(body));
      }),
    );
    const acme = await newTenant();
    const type = route === "an SSE endpoint" ? "sse" : "http";
    const view = await acme.register("crm", {
      url: `${own}/mcp`,
      type,
      oauth: { clientId: "a", clientSecret: "the-secret" },
    });
    await acme.send("DELETE", "/v1/servers/crm");
    expect([wasTried, view.status, requests]).toEqual([true, "down", []]);
  });

  test("lets a server redirect within its own origin", async () => {
    const mock = await MockServer.start();
    mock.onCall = (call) => call.answer(said(call.request.url!));
    mock.intercept = ({ url }, response) =>
      url === "/mcp" && !!response.writeHead(307, { location: "/mcp/" }).end();
    const acme = await newTenant();
    await acme.register("crm", { url: byName(mock.url) }, "auto");
    expect((await acme.run("return await mcp.crm.work();")).result).toBe("/mcp/");
  });
});

test("every change is on record with who made it, and one that changes nothing is not", async () => {
  const acme = await newTenant();
  await acme.register("crm", crm, "auto");
  await acme.register("crm", crm, "auto");
  await acme.send("PUT", "/v1/defaults", { tools: ["crm"] });
  await acme.send("DELETE", "/v1/servers/crm");
  const first = await acme.get(`/v1/tenants/${acme.id}/changes?limit=4`);
  await acme.register("later", crm);
  const rest = await acme.get(`/v1/tenants/${acme.id}/changes?cursor=${first.next}`);
  expect([...first.changes, ...rest.changes].map(({ type, by }) => [type, by.id])).toEqual([
    ["server.unregistered", acme.keyId],
    ["defaults.set", acme.keyId],
    ["policy.set", acme.keyId],
    ["server.registered", acme.keyId],
    ["key.issued", "operator"],
    ["tenant.created", "operator"],
  ]);
  expect(rest.changes[0].details).toEqual({ id: acme.keyId, role: "admin" });
  expect(rest.next).toBeUndefined();
});
