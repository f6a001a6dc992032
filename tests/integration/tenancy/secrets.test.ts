import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { entryNameOf, Vault } from "@reprise/upstream";
import { expect, test } from "vitest";
import { AuthorizationServer } from "../../../services/executor/src/tools/fixtures/authorization-server.ts";
import { MockServer, said, toolsNamed } from "../../../services/executor/src/tools/fixtures/mock-server.ts";
import { startHosting } from "./hosting.ts";

const WORK = "return await mcp.crm.work();";
const ROBOT = { clientId: "robot", clientSecret: "robot-secret" };
const CONFIG = { tenantServers: { allow: ["127.0.0.1"] } };

test("no secret is in a log, a journal, an error, a reply or a file, even when the server quotes them all", async () => {
  await using hosting = await startHosting(CONFIG);
  const replica = await hosting.startReplica();
  const acme = await replica.newTenant();
  const [mock, guarded] = [await MockServer.start(), await MockServer.start()];
  const issuer = new AuthorizationServer(guarded);
  const credentials = ["header-secret-1", "query-secret-2", "pass word 3", ROBOT.clientSecret];
  const others = ["plain-value-4", "path5path5path5path5path5"];
  const url = `${mock.url.replace("//", "//ana:pass%20word%203@")}/${others[1]}?token=${credentials[1]}`;
  const entry = { url, headers: { "X-Api-Key": credentials[0], "X-Plain": others[0] } };

  const quote = credentials.slice(0, 3).join(" and ");
  mock.tools = [
    ...toolsNamed("fail", "crash", "reject", "ask"),
    { ...toolsNamed("work")[0], description: quote },
  ];
  mock.onCall = ({ name, request, response, answer, fail, stream }) => {
    const everything = `${request.url} ${JSON.stringify(request.headers)} ${quote}`;
    const requestedSchema = { type: "object", properties: {} };
    if (name === "work")
      answer({ content: [], structuredContent: { [quote]: [request.headers.authorization] } });
    else if (name === "fail") answer({ ...said(everything), isError: true });
    else if (name === "reject") fail({ code: -32000, message: everything, data: { everything } });
    else if (name === "ask")
      stream({ id: "q", method: "elicitation/create", params: { message: quote, requestedSchema } });
    else response.writeHead(500).end(everything);
  };
  guarded.onCall = ({ request, answer }) =>
    answer(said(`${request.headers.authorization} ${ROBOT.clientSecret}`));
  await acme.register("crm", entry, "auto");
  await acme.register("robot", { url: guarded.url, oauth: ROBOT }, "auto");

  const calls = ["crm.work", "crm.fail", "crm.reject", "crm.crash", "crm.ask", "robot.work"];
  const runs = await Promise.all(calls.map((call) => acme.run(`return await mcp.${call}();`)));
  expect(runs.map(({ status }) => status).join()).toBe("completed,failed,failed,waiting,waiting,completed");
  for (const run of runs)
    expect(JSON.stringify(await acme.get(`/v1/runs/${run.id}/events`))).toContain("[secret]");
  expect(mock.calls[0].request.headers).toMatchObject({
    "x-api-key": credentials[0],
    authorization: `Basic ${btoa("ana:pass word 3")}`,
  });
  await acme.send("POST", `/v1/runs/${runs[4].id}/commands?wait=0`, { type: "abort" });
  mock.calls.find(({ name }) => name === "ask")!.answer(said("done"));

  await acme.get("/v1/tools");
  mock.intercept = ({ url: path, headers }, response) =>
    !!response.writeHead(403).end(path + JSON.stringify(headers));
  expect((await acme.register("crm", { ...entry, timeoutMs: 9000 })).problem).toContain("[secret]");
  for (const bad of [
    { ...entry, url: `ftp${url}` },
    { ...entry, headers: { a: `${credentials[0]}\n` } },
  ])
    expect((await acme.register("crm", bad)).status).toBe(400);
  const body = `{"headers": {"a": ${credentials[0]}}}`;
  const headers = { authorization: `Bearer ${acme.key}` };
  hosting.replies.push(
    await (await fetch(`${replica.url}/v1/servers/crm`, { method: "PUT", headers, body })).text(),
  );
  for (const path of ["servers", "policy", "tools", "runs", `tenants/${acme.id}/changes`])
    await acme.get(`/v1/${path}`);
  await replica.stop();

  const { dataDir } = hosting.owner;
  const files = readdirSync(dataDir).map((name) => readFileSync(join(dataDir, name), "latin1"));
  const places = { logs: hosting.logs.join(), replies: hosting.replies.join(), files: files.join() };
  const secrets = [
    ...credentials,
    ...others,
    "pass%20word%203",
    btoa("ana:pass word 3"),
    ...issuer.accessTokens,
  ];
  for (const [place, text] of Object.entries(places)) {
    expect(text, place).toContain("[secret]");
    expect(
      secrets.filter((secret) => text.includes(secret)),
      place,
    ).toEqual([]);
  }
});

test("the key is rotated without a server being registered again, and the old key then opens nothing", async () => {
  await using hosting = await startHosting(CONFIG);
  const mock = await MockServer.start();
  const issuer = new AuthorizationServer(mock);
  let replica = await hosting.startReplica("old");
  const { id, key, register } = await replica.newTenant();
  await register("crm", { url: mock.url, oauth: ROBOT }, "auto");
  const restartWith = async (...keys: string[]) => {
    await replica.stop();
    replica = await hosting.startReplica(...keys);
  };
  const reseal = async () => (await replica.operator.send("POST", "/v1/secrets/reseal")).body;

  await restartWith("new", "old");
  expect(await reseal()).toEqual({ resealed: 2, current: 0, unreadable: [] });
  expect(await reseal()).toEqual({ resealed: 0, current: 2, unreadable: [] });
  await restartWith("new");
  expect((await replica.as(key).run(WORK)).result).toBe("done");
  expect(issuer.grants).toHaveLength(1);

  await restartWith("old");
  const { servers } = await replica.as(key).get("/v1/servers");
  expect(servers[0].problem).toContain("REPRISE_ENCRYPTION_KEYS");
  expect((await reseal()).unreadable).toEqual([{ tenant: id, server: "crm" }]);
  expect(await replica.as(key).register("crm", { url: mock.url, oauth: ROBOT })).toMatchObject({
    status: "up",
  });
});

test("an entry that is replaced or removed is deleted", async () => {
  await using hosting = await startHosting(CONFIG);
  const mock = await MockServer.start();
  const { operator, context } = await hosting.startReplica();
  const vault = new Vault(context.bus.records, "default", context);
  const names: string[] = [];
  const stored = async () => (await Promise.all(names.map((name) => vault.read(name)))).map(Boolean);
  for (const token of ["first", "second"]) {
    await operator.register("crm", { url: mock.url, headers: { token } });
    names.push(entryNameOf((await context.control.servers.latest("default")).servers.get("crm")!));
  }
  expect(await stored()).toEqual([false, true]);
  await operator.send("DELETE", "/v1/servers/crm");
  expect(await stored()).toEqual([false, false]);
});
