// A capability's tools change under it, and a check says what that means.
import { SERVICE_NAMES } from "@reprise/server";
import { Lab, until } from "@reprise/testing";
import { afterAll, expect, test } from "vitest";
import { remoteCli } from "../../support/cli.ts";
import { sharedSystem } from "../../support/shared.ts";

const NUMBER = { type: "number" };
const input = (properties, required) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});
const read = (name, inputSchema, rest) => ({
  name,
  inputSchema,
  annotations: { readOnlyHint: true },
  ...rest,
});
const GET_USER = read("get-user", input({ id: NUMBER }, ["id"]));
const OTHERS = [
  read("users", { type: "object" }),
  { name: "set", inputSchema: { type: "object" } },
  read("staff", { type: "object" }),
];

const tools = [];
const hr = await new Lab(tools).listen();
afterAll(() => hr.close());
const system = await sharedSystem({
  services: SERVICE_NAMES,
  config: { tenantServers: { allow: ["127.0.0.1"] } },
});
const { client } = system;
const { reprise } = remoteCli(client);

let listings = 0;
/** A new address makes the gateway list the tools again. */
async function offer(getUser) {
  tools.splice(0, Infinity, getUser, ...OTHERS);
  await client.request("PUT", "/v1/servers/hr", {
    body: { url: `${hr.url}?listing=${++listings}` },
    headers: listings > 1 ? { "if-match": "*" } : {},
  });
}

await offer(GET_USER);
const policy = {
  approvalMode: "auto",
  tools: { "get-user": { effect: "read" }, users: { effect: "read" }, staff: { effect: "read" } },
};
await client.request("PUT", "/v1/policy/servers/hr", { body: policy });

const show = (name) => client.request("GET", `/v1/capabilities/${name}`);
const check = async (name, body) =>
  (await client.request("POST", `/v1/capabilities/${name}/check`, { body })).check;

async function save(name, code) {
  const { id } = await system.run(code, { intent: name });
  await client.saveCapability({ run: id, name });
  hr.reset();
}

function redefine(name, change) {
  return system.context.control.capabilities.update("default", (all) => ({
    type: "capability.defined",
    capability: { ...all.find((each) => each.name === name), ...change },
  }));
}

async function afterOffering(getUser) {
  const before = (await show("greet")).check?.basis;
  await offer(getUser);
  return until(
    async () => {
      const shown = await show("greet");
      return shown.check && shown.check.basis !== before && shown;
    },
    { timeoutMs: 60_000 },
  );
}

test("a harmless change leaves it active, a breaking one marks it, and a mend restores it", async () => {
  await save(
    "greet",
    `// Keeps the name.\nconst user = await mcp.hr["get-user"]({ id: 1 });\nawait mcp.hr.set({ key: "k", value: user.name });`,
  );
  const harmless = {
    ...GET_USER,
    description: "New",
    inputSchema: input({ id: NUMBER, depth: NUMBER }, ["id"]),
  };
  expect(await afterOffering(harmless)).toMatchObject({ status: "active", check: { outcome: "passed" } });
  const found = await client.request("POST", "/v1/discover", { body: { intent: "greet" } });
  expect(found.capabilities).toMatchObject([{ name: "greet" }]);

  for (const [change, problem] of [
    [{ inputSchema: input({ user: NUMBER }, ["user"]) }, /^Line 2: .*required field "user"/],
    [{ inputSchema: input({ id: NUMBER, org: NUMBER }, ["id", "org"]) }, /^Line 2: .*required field "org"/],
    [{ inputSchema: input({ id: { type: "string" } }, ["id"]) }, /^Line 2: Wrong arguments for hr:get-user/],
    [{ outputSchema: input({ id: NUMBER }) }, /^Line 3: .*no field "name"/],
  ]) {
    expect(await afterOffering({ ...GET_USER, ...change })).toMatchObject({
      status: "degraded",
      problem: expect.stringMatching(problem),
    });
  }
  expect(await reprise(["capabilities", "check"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("greet: broken. Line 3"),
  });

  // The schema leaves out a field that the real result has.
  const partial = { ...GET_USER, outputSchema: { type: "object", properties: { id: NUMBER } } };
  expect(await afterOffering(partial)).toMatchObject({ status: "active", statistics: { runs: 1 } });
  expect(await reprise(["capabilities", "check", "greet"])).toMatchObject({
    code: 0,
    stdout: "greet: passed.\n",
  });
  expect(hr.writes).toEqual([]);
  expect((await client.request("GET", "/v1/runs")).runs).toHaveLength(1);
});

test("a field that goes from results without a schema is found on request", async () => {
  await save("teams", `const users = await mcp.hr.users({});\nreturn users.map((user) => user.team);`);
  const { call } = hr;
  hr.call = async () => ({ content: [{ type: "text", text: `[{ "id": 1, "squad": "web" }]` }] });
  expect(await check("teams")).toMatchObject({
    outcome: "broken",
    line: 2,
    message: expect.stringContaining(`"team"`),
  });
  hr.call = call;
  expect(await check("teams")).toMatchObject({ outcome: "passed" });
  expect(await show("teams")).toMatchObject({ status: "active" });
});

const change = (name, body) => client.request("PATCH", `/v1/capabilities/${name}`, { body });
const untilChecked = (name, outcome) =>
  until(async () => (await show(name)).check?.outcome === outcome, { timeoutMs: 60_000 });

async function whileGives(tool, result, act) {
  const { call } = hr;
  const reply = { content: [{ type: "text", text: JSON.stringify(result) }] };
  hr.call = async (name, args) => (name === tool ? reply : call.call(hr, name, args));
  await act().finally(() => (hr.call = call));
}

test("a field that is only absent may be optional, unless the code throws without it", async () => {
  await save("shouts", `return (await mcp.hr.users({})).map((user) => user.team.toUpperCase());`);
  await whileGives("users", [{ id: 1 }], async () => {
    expect(await check("teams")).toMatchObject({ outcome: "inconclusive", line: 2 });
    expect(await show("teams")).toMatchObject({ status: "active" });
    expect(await check("shouts")).toMatchObject({ outcome: "broken" });
  });
});

test("a rollback to a broken version marks it again, and its callers with it", async () => {
  await save("unit", `return (await mcp.hr.users({}))[0].team;`);
  await whileGives("users", [{ id: 1, squad: "web" }], async () => {
    expect(await check("unit")).toMatchObject({ outcome: "broken" });
    await save("unit", `return (await mcp.hr.users({}))[0].squad;`);
    await save("caller", `return [await capabilities.unit()];`);
    await change("unit", { version: "previous" });
    await untilChecked("caller", "broken");
    expect([await show("unit"), await show("caller")]).toMatchObject([
      { version: 1, status: "degraded" },
      { status: "degraded", problem: "It calls unit, which is broken." },
    ]);
    await change("unit", { version: 2 });
    await untilChecked("caller", "passed");
    expect(await show("caller")).toMatchObject({ status: "active" });
  });
});

test("a caller is marked when the chosen version refuses its arguments", async () => {
  await save("echo", `return args.word ?? "none";`);
  await save("echoing", `return capabilities.echo({ word: "hello" });`);
  await save("echo", `return args.text ?? "none";`);
  await change("echo", { version: 2 });
  await untilChecked("echoing", "broken");
  expect((await show("echoing")).problem).toContain(`no parameter "word"`);
});

test("an import is type-checked at once, and previewed only once somebody has asked for it", async () => {
  const entry = (name, key) => ({ name, intent: name, code: `return mcp.hr["get-user"]({ ${key}: 1 });` });
  const file = JSON.stringify({ format: 1, capabilities: [entry("stale", "user"), entry("fresh", "id")] });
  hr.reset();
  await client.request("POST", "/v1/capability-file", { body: { file } });
  await untilChecked("stale", "broken");
  await untilChecked("fresh", "inconclusive");
  expect(hr.calls).toEqual([]);
  await check("fresh");
  expect(await check("fresh", { previewImports: false })).toMatchObject({ outcome: "passed" });
});

test("a read whose change awaits review is not made, and the check says so", async () => {
  tools[0] = { ...GET_USER, annotations: {} };
  await client.request("PUT", "/v1/servers/crm", { body: { url: hr.url } });
  await client.request("PUT", "/v1/policy/servers/crm", { body: { approvalMode: "writes" } });
  const waiting = await system.run(`return (await mcp.crm["get-user"]({ id: 1 })).age;`);
  await client.saveCapability({ run: (await system.decide(waiting, { action: "approve" })).id, name: "age" });
  hr.reset();
  tools[0] = { ...GET_USER, description: "Newer" };
  await client.request("PUT", "/v1/servers/crm", {
    body: { url: `${hr.url}?again` },
    headers: { "if-match": "*" },
  });
  const checked = await until(async () => (await show("age")).check, { timeoutMs: 60_000 });
  expect(checked).toMatchObject({
    outcome: "inconclusive",
    message: expect.stringContaining("awaits review"),
  });
  expect(await show("age")).toMatchObject({ status: "active" });
  expect(hr.calls).toEqual([]);
});

test("what other runs have taught of a changed tool neither raises an alarm nor hides one", async () => {
  await whileGives("staff", [{ id: 1, name: "Ana", team: "web" }], () =>
    save("label", `const user = (await mcp.hr.staff({}))[0];\nreturn [user.name, user.team];`),
  );
  const teach = async (description) => {
    OTHERS[2] = { ...OTHERS[2], description };
    await offer(tools[0]);
    await system.run(`return mcp.hr.staff({});`);
    await show("label");
    return check("label");
  };
  await whileGives("staff", [{ id: 1, name: "Ana" }], async () => {
    expect(await teach("Second")).toMatchObject({ outcome: "inconclusive" });
  });
  await whileGives("staff", [{ id: 1, name: "Ana", squad: "web" }], async () => {
    expect(await teach("Third")).toMatchObject({ outcome: "broken", line: 2 });
  });
});

test("a missing default, a value that is gone and a server that is down break nothing", async () => {
  const unchecked = (message) => ({ outcome: "inconclusive", message: expect.stringContaining(message) });
  const { parameters } = await show("greet");
  const withId = (id) => parameters.map((each) => (each.name === "id" ? { ...each, default: id } : each));
  await redefine("greet", { parameters: withId(undefined) });
  expect(await check("greet")).toMatchObject(unchecked(`"id" has no default`));
  await redefine("greet", { parameters: withId(99) });
  expect(await check("greet")).toMatchObject(unchecked("no user 99"));
  await hr.close();
  const strict = await reprise(["capabilities", "check", "teams", "--strict"]);
  expect(strict).toMatchObject({ code: 1, stdout: expect.stringContaining("could not be checked") });
  expect([await show("greet"), await show("teams")]).toMatchObject([
    { status: "active" },
    { status: "active" },
  ]);
});
