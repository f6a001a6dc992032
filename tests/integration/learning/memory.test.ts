// Learning as a user meets it: real runs, then the HTTP routes and the commands.
import { SERVICE_NAMES } from "@reprise/server";
import { until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { remoteCli } from "../../support/cli.ts";
import { sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";
import { describeFiles, describeVersions } from "./versions.cases.ts";

const system = await sharedSystem({ services: SERVICE_NAMES });
const cli = remoteCli(system.client);
const { reprise, printed } = cli;

// This comes first, while nothing has been learned.
test("at the command line: discover, save, change, rebuild and delete", async () => {
  expect(await printed("capabilities")).toContain("No capability yet");
  expect(await printed("discover", "list", "employees")).toMatch(
    /lab:users[^]*Why: shares the words: list, employees/,
  );
  expect(await printed("discover", "zebra")).toContain("Nothing fits");

  const stdin = `return (await mcp.lab["get-user"]({ id: 2 })).age;`;
  const { id } = JSON.parse(
    (await reprise(["run", "-", "--intent", "age of employee 2", "--json"], { stdin })).stdout,
  );
  expect(await printed("capabilities", "save", id)).toMatch(/age_of_employee[^]*id: number = 2[^]*args\.id/);
  await printed("capabilities", "rename", "age_of_employee", "age");
  await printed("capabilities", "cache", "age", "--seconds", "60", "--invalidated-by", "lab:set");
  expect(await printed("capabilities", "show", "age")).toContain("60 s, until lab:set is called");
  await printed("capabilities", "disable", "age");
  expect(await printed("rebuild")).toMatch(/Rebuilt default from \d+ trace/);
  expect(await printed("capabilities")).toMatch(/age +disabled/);
  await printed("capabilities", "enable", "age");
  expect(await printed("discover", "age of an employee")).toContain("capability age");
  await printed("capabilities", "delete", "age");
  expect(await reprise(["capabilities", "show", "age"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no capability "age"'),
  });
});

describe("over HTTP", () => {
  const request = (method, path, options) => system.client.request(method, path, options);
  const promoted = (pattern) =>
    until(async () =>
      (await request("GET", "/v1/capabilities")).capabilities.find(({ intent }) => pattern.test(intent)),
    );

  test("three runs make a capability that a name, code or an intent can call", async () => {
    for (const [id, local] of [
      [1, "u"],
      [2, "user"],
      [3, "row"],
    ]) {
      const code = `// ${local}\nconst ${local} = await mcp.lab["get-user"]({ id: ${id} });\nreturn ${local}.name;`;
      await system.run(code, { intent: `name of employee ${id}` });
    }
    const { name } = await promoted(/name of employee/);
    expect((await system.client.submit({ capability: name, args: { id: 4 } }, WAIT)).result).toBe("Dov");
    expect((await system.run(`return capabilities.${name}({ id: 1 });`)).result).toBe("Ana");
    expect((await system.client.submit({ intent: "What is the name of employee 4?" }, WAIT)).result).toBe(
      "Dov",
    );
    await until(async () => (await request("GET", `/v1/capabilities/${name}`)).statistics.runs === 6);
  });

  test("callers' mistakes leave a capability's record alone, and its own failures degrade it", async () => {
    const store = (value) => system.run(`await mcp.lab.set({ key: "rates", value: ${value} });`);
    await store("{ bonus: 2 }");
    const { id } = await system.run(`const { age } = await mcp.lab["get-user"]({ id: 1 });
      return age * (await mcp.lab.get({ key: "rates" })).value.bonus;`);
    await system.client.saveCapability({ run: id, name: "bonus" });
    const call = (args, options) => system.client.submit({ capability: "bonus", args, options }, WAIT);
    const afterRuns = (runs) =>
      until(async () => {
        const shown = await request("GET", "/v1/capabilities/bonus");
        return shown.statistics.runs >= runs && shown;
      });

    system.lab.calls.length = 0;
    expect((await call({ id: "2" })).error.message).toContain(`needs number for "id", and was given string`);
    expect(system.lab.calls).toEqual([]);
    const mistakes = await Promise.all([
      ...[{ ID: 2 }, { id: 97 }, { id: 98 }, { id: 99 }, { key: "raets" }].map((args) => call(args)),
      call({}, { permissionSet: "minimal" }),
      system.run(`for (const n of [1, 2]) await capabilities.bonus({ id: n * n * 50 - 49 });`),
    ]);
    expect(new Set(mistakes.map(({ status }) => status))).toEqual(new Set(["failed"]));
    expect((await call({ id: 2 })).result).toBe(90);
    expect(await afterRuns(3)).toMatchObject({ status: "active", statistics: { runs: 3, successRate: 1 } });

    await store("null");
    for (const args of [{}, { id: 3 }, { id: 4 }]) await call(args);
    expect(await afterRuns(6)).toMatchObject({
      status: "degraded",
      statistics: { runs: 6, successRate: 0.5 },
    });
  });

  test("a capability keeps a 64-bit id's digits and a call's options", async () => {
    const id = (n) => `123456789012345678${n}`;
    for (const n of [1, 2, 3]) {
      const code = `const id = ${id(n)}n;
        return [String(id), Object.hasOwn(await mcp.lab.echo({ value: id }, { raw: true }), "content")];`;
      await system.run(code, { intent: `echo ticket ${id(n)}` });
    }
    const { name } = await promoted(/echo ticket/);
    const resultOf = async (body) => (await system.client.submit(body, WAIT)).result;
    expect(await resultOf({ capability: name })).toEqual([id(3), true]);
    expect(await resultOf({ capability: name, args: { value: JSON.rawJSON(id(5)) } })).toEqual([id(5), true]);
    expect(await resultOf({ intent: `echo ticket ${id(7)}` })).toEqual([id(7), true]);
  });

  test("an intent alone never repeats a write", async () => {
    const intent = "remove the key draft-1";
    for (let i = 0; i < 3; i++) await system.run(`await mcp.lab.delete({ key: "draft-1" });`, { intent });
    const { name } = await promoted(/remove the key/);
    system.lab.reset();
    const { status, error } = await system.client.submit({ intent }, WAIT);
    expect([status, error.details.suggestions.capabilities[0].name, system.lab.calls]).toEqual([
      "failed",
      name,
      [],
    ]);
  });

  test("a suggested capability runs with what the intent settles, and never with an old default", async () => {
    const code = (key) => `await mcp.lab.set({ key: "${key}", value: true });`;
    for (const key of ["f-1", "f-2", "f-3"]) await system.run(code(key), { intent: `raise the flag ${key}` });
    await promoted(/raise the flag/);
    const writesFor = async (intent) => {
      system.lab.reset();
      const { tasks, capability } = await request("POST", "/v1/suggest", { body: { intent } });
      expect(capability).toMatch(/^raise_flag/);
      await system.client.submit({ tasks }, WAIT);
      return system.lab.writes.map(({ args }) => args.key);
    };
    expect(await writesFor("raise the flag f-9")).toEqual(["f-9"]);
    expect(await writesFor("raise the other flag")).toEqual([]);
  });

  test("a saved task list gives what the list gave, and takes other values", async () => {
    const tasks = [
      { id: "user", tool: "lab:get-user", args: { id: 1 } },
      { id: "said", tool: "lab:echo", args: { value: { $ref: "user.name" } } },
      { id: "loud", code: "return deps.said.value.toUpperCase();" },
    ];
    const run = await system.client.submit({ tasks }, WAIT);
    await system.client.saveCapability({ run: run.id, name: "shout" });
    expect((await system.client.submit({ capability: "shout" }, WAIT)).result).toEqual(run.result);
    expect((await system.client.submit({ capability: "shout", args: { id: 4 } }, WAIT)).result.loud).toBe(
      "DOV",
    );
  });

  test("saving one program with other values gives another capability", async () => {
    const saved = [];
    for (const id of [1, 4]) {
      const run = await system.run(`return (await mcp.lab["get-user"]({ id: ${id} })).team;`);
      const { name } = await system.client.saveCapability({ run: run.id });
      saved.push((await system.client.submit({ capability: name }, WAIT)).result);
    }
    expect(saved).toEqual(["core", "web"]);
  });

  test("a run whose write was skipped cannot be saved, and a trace tells a fork and a failed capability", async () => {
    const { client } = system;
    const tasks = [
      { id: "first", code: `return await ask.agent({ question: "Go?" });` },
      { id: "wipe", tool: "lab:delete", args: { key: "all" }, dependsOn: ["first"] },
    ];
    const { id, pending } = await client.submit({ tasks }, WAIT);
    await client.command(id, { type: "skip_task", task: "wipe" });
    const answer = { action: "answer", value: "yes" };
    expect((await client.decide(id, pending[0].id, answer, WAIT)).status).toBe("completed");
    await expect(client.saveCapability({ run: id })).rejects.toThrow("a command changed what it did");

    const fork = await client.fork(id, { decision: pending[0].id, ...answer, value: "no" }, WAIT);
    expect((await client.trace(fork.id)).forkOf).toBe(id);

    await client.saveCapability({
      run: (await system.run(`return args.n[0].length;`, { args: { n: "a" } })).id,
      name: "size",
    });
    const caller = await system.run(
      `await capabilities.size(); await capabilities.size({ n: "" }).catch(() => {});`,
    );
    expect((await client.trace(caller.id)).capabilities.map(({ outcome }) => outcome)).toEqual([
      "returned",
      "threw",
    ]);
  });

  test("only a completed run can be saved, and only under a usable name", async () => {
    const save = (body) => system.client.saveCapability(body).catch(({ code }) => code);
    const [failed, waiting, completed] = await Promise.all(
      [`throw new Error("no");`, `await mcp.gated.set({ key: "k" });`, `return 1;`].map((code) =>
        system.run(code),
      ),
    );
    expect(await save({ run: failed.id })).toBe("invalid_request");
    expect(await save({ run: waiting.id })).toBe("not_finished");
    expect(await save({ run: "absent" })).toBe("not_found");
    for (const name of ["then", "__proto__", "two words"])
      expect(await save({ run: completed.id, name })).toBe("invalid_request");
    expect(await save({ run: completed.id, name: "one" })).toMatchObject({ name: "one", version: 1 });
    expect(await save({ run: completed.id })).toMatchObject({ name: "one", version: 1 });
    expect(await save({ run: (await system.run("return 2;")).id, name: "one" })).toMatchObject({
      version: 2,
    });
  });

  test("the graph holds a run's data flow, imported links and declared edges", async () => {
    await system.run(`const all = await mcp.lab.users({});
      await mcp.lab.append({ key: "n", value: all.filter((user) => user.active).length });`);
    const traces = [{ intent: "draw", success: true, calls: [{ tool: "lab:append" }, { tool: "lab:page" }] }];
    expect(await request("POST", "/v1/traces", { body: { traces } })).toEqual({ accepted: 1 });
    const declared = { from: "lab:page", to: "lab:say" };
    await request("POST", "/v1/graph/edges", { body: declared });
    const path = async () =>
      (await request("GET", "/v1/graph/path", { query: { from: "lab:users", to: "lab:say" } })).path;
    await until(async () => (await path()).length > 0);
    expect(await path()).toEqual(["lab:users", "lab:append", "lab:page", "lab:say"]);
    const { edges, nodes } = await request("GET", "/v1/graph");
    expect(edges).toContainEqual(
      expect.objectContaining({ from: "lab:users", to: "lab:append", kind: "data" }),
    );
    expect(nodes).toContainEqual(expect.objectContaining({ id: "code:filter", kind: "operation" }));
    await request("DELETE", "/v1/graph/edges", { query: declared });
    expect(await path()).toEqual([]);
    await expect(
      request("POST", "/v1/graph/edges", { body: { ...declared, to: "lab:absent" } }),
    ).rejects.toThrow("lab:absent");
  });
});

test("a result too large for a trace teaches its type to discover and types, until its run is erased", async () => {
  const text = JSON.stringify(Array.from({ length: 2000 }, (_, id) => ({ id, city: "Zanzibar" })));
  const { id } = await system.run(`await mcp.lab.say(args, { raw: true }); await mcp.lab.say(args);`, {
    args: { text },
  });
  const type = "Promise</** observed */ { id: number; city: string }[]>";
  await until(async () => (await printed("discover", "lab:say")).includes(type));
  expect(await printed("discover", "return the given text")).toContain(type);
  expect(await printed("types", "-")).toContain(type);

  await system.client.request("DELETE", `/v1/runs/${id}`);
  await until(async () => !(await printed("types", "-")).includes("city"));
});

describeVersions(system, cli);
describeFiles(system, cli);
