import { handOffs } from "@reprise/contracts";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { EXACT_SEARCH_ROWS_MAX } from "../embedding/vector-store.ts";
import { modelOrSkip } from "../fixtures/real-model.ts";
import { DEVELOPER, imported, OFFICE, tool } from "../fixtures/samples.ts";
import { embeddingsEndpoint } from "../fixtures/servers.ts";
import { clientOf, startTestLearner } from "../fixtures/test-learner.ts";

const idsFor = async (client, intent) => (await client.discover(intent)).tools.map(({ id }) => id);

const SEVERAL_PARTS = [
  ["Summarise the last 30 git commits by author and write to a file", "git:git_log", "disk:write_file"],
  ["List the git branches and store them in /srv/out/branches.json", "git:git_branch", "disk:write_file"],
  ["Export the differences between two git branches as a.patch", "git:git_diff", "disk:write_file"],
  ["Rename util.js to helpers.js and commit", "disk:move_file", "git:git_commit"],
  [
    "Create a git branch, switch to it, then get the time in Tokyo",
    "git:git_create_branch",
    "git:git_checkout",
    "time:now",
  ],
];

let lexical;
beforeAll(async () => void (lexical = await startTestLearner({ engine: "PostgreSQL" })));
afterAll(() => lexical.close());

/** For a test that needs a model of its own. */
async function learnerWith(embeddings) {
  const learner = await startTestLearner({ learning: { embeddings }, databaseUrl: lexical.databaseUrl });
  onTestFinished(() => learner.close());
  return learner;
}

describe("without a model", () => {
  test("discovery is lexical and says so, and offers no denied tool", async () => {
    const client = await lexical.tenant([...OFFICE, tool("rail:getTickets", "查询火车票")]);
    expect(await client.discover("forecasting the Weather")).toMatchObject({
      mode: "lexical",
      notice: expect.stringContaining("turned off"),
      tools: [{ id: "sky:forecast", reasons: ["shares the words: forecasting, weather"] }],
    });
    expect(await idsFor(client, "end a contract")).toEqual([]);
    expect(await idsFor(client, "hr:fire")).not.toContain("hr:fire");
    expect(await idsFor(client, "ticket")).toEqual(["rail:getTickets"]);
    expect(await idsFor(client, "北京的火车")).toEqual(["rail:getTickets"]);
  });

  test("successes teach it, and failures do not", async () => {
    const client = await lexical.tenant();
    const traces = [
      imported("who is on the payroll", "hr:users", "mail:send"),
      { ...imported("payroll", "files:read"), success: false },
    ];
    await client.ask("importTraces", { traces });
    const { tools } = await client.discover("payroll");
    expect(tools.map(({ id }) => id).sort()).toEqual(["hr:users", "mail:send"]);
    expect(tools.find(({ id }) => id === "hr:users")).toMatchObject({ related: ["mail:send"] });
  });

  test("a tool that keeps failing falls behind its twin, with a warning that fades", async () => {
    const client = await lexical.tenant([
      tool("one:fetch", "Fetch a page"),
      tool("two:fetch", "Fetch a page"),
    ]);
    const failure = (error) => ({ success: false, calls: [{ tool: "one:fetch", error }] });
    await client.ask("importTraces", {
      traces: [failure("quota 17 spent"), failure("odd"), failure("quota 18 spent")],
    });
    const { tools } = await client.discover("fetch page");
    expect(tools.map(({ id, warnings }) => [id, warnings])).toEqual([
      ["two:fetch", undefined],
      ["one:fetch", ['Failed in 2 of its last 3 runs, with the error "quota … spent".']],
    ]);
    expect(tools[1].reasons).toContain("lowered by 3 failures");
    await client.ask("importTraces", { traces: Array(20).fill(imported("", "one:fetch")) });
    expect((await client.discover("fetch page")).tools.flatMap(({ warnings = [] }) => warnings)).toEqual([]);
  });
});

describe("a program that worked once", () => {
  const code = 'const user = await mcp.hr["get-user"]({ id: 4711 }); // Quill\nreturn user.name;';
  const worked = {
    intent: "look up the name of employee 4711",
    code,
    calls: [{ tool: "hr:get-user", toolDigest: OFFICE[1].digest }],
    result: "Ada",
  };
  const ASKED = "name of one employee, looked up";
  const exampleFor = async (client, intent = ASKED) => (await client.discover(intent)).example;

  test("is shown for a like intent until its run is erased, also after a rebuild", async () => {
    const client = await lexical.tenant();
    const { run } = await client.emit(worked);
    const found = await client.discover(ASKED);
    expect(found.example).toMatchObject({ args: [{ name: "id", type: "number" }], tools: ["hr:get-user"] });
    expect(found.example.code).toContain('mcp.hr["get-user"]({ id: args.id });\nreturn user.name;');
    expect(found.spare).toEqual(["hr:users"]);
    expect(JSON.stringify(found)).not.toMatch(/4711|Quill/);
    expect(await exampleFor(client, "list employees by salary and team")).toBeUndefined();
    expect(await exampleFor(await lexical.tenant())).toBeUndefined();
    await client.ask("rebuild", { everyTenant: false });
    expect(await exampleFor(client)).toEqual(found.example);
    await lexical.context.messenger.handOff(handOffs.traceErased, { tenant: client.tenant, run });
    await expect.poll(() => exampleFor(client), { timeout: 30_000 }).toBeUndefined();
  });

  test("is held back while a tool is denied, changed or gone, it fails, or a capability covers it", async () => {
    const client = await lexical.tenant();
    await client.emit({
      ...worked,
      code: `if (args.loud) await mcp.mail.send({});\n${code}`,
    });
    const [, user, , send] = OFFICE;
    for (const tools of [
      [{ ...send, verdict: "deny" }],
      [tool("mail:other", "")],
      [{ ...user, digest: "new" }],
    ]) {
      expect(await exampleFor(client)).toBeDefined();
      await client.list(tools);
      expect(await exampleFor(client)).toBeUndefined();
      await client.list(OFFICE);
    }
    const failure = { status: "failed", error: { name: "TypeError", message: "No." } };
    await client.emit({ ...worked, code: `if (args.loud) await mcp.mail.send({});\n${code}`, ...failure });
    expect(await exampleFor(client)).toBeUndefined();
    await client.emit(worked);
    expect(await exampleFor(client)).toBeDefined();
    for (let i = 0; i < 2; i++) await client.emit(worked);
    await expect
      .poll(async () => (await client.discover(ASKED)).capabilities, { timeout: 30_000 })
      .toHaveLength(1);
    expect(await exampleFor(client)).toBeUndefined();
  });

  test("is not taken for another job in the same place, and nor is its capability", async () => {
    const client = await lexical.tenant();
    const place = "/srv/team/north/office/staff/current";
    const isOffered = async (intent) => {
      const { example, capabilities } = await client.discover(intent);
      return example !== undefined || capabilities.length > 0;
    };
    const run = { ...worked, intent: `look up an employee in ${place}` };
    await client.emit(run);
    expect(await isOffered(`list all employees of ${place}`)).toBe(false);
    for (let i = 0; i < 2; i++) await client.emit(run);
    await expect
      .poll(async () => (await client.discover("look up an employee in /x")).capabilities, {
        timeout: 30_000,
      })
      .toHaveLength(1);
    expect(await isOffered(`list all employees of ${place}`)).toBe(false);
  });

  test("can be known by the search before it, which a look and a check do not take over", async () => {
    const client = await lexical.tenant();
    const searchedFor = "email every employee";
    const look = {
      searchedFor,
      code: "return mcp.hr.users()",
      calls: [{ tool: "hr:users", result: [1] }],
      result: [1],
    };
    await client.emit(look);
    expect(await exampleFor(client, searchedFor)).toBeUndefined();
    const job = "for (const to of await mcp.hr.users()) await mcp.mail.send({ to });";
    await client.emit({
      searchedFor,
      code: job,
      calls: ["hr:users", { tool: "mail:send", effect: "write" }],
    });
    await client.emit({ ...look, code: "return (await mcp.hr.users()).length", result: 1 });
    expect((await exampleFor(client, searchedFor)).code).toBe(job);
  });

  test("does not write a word of the intent in the part that it played before", async () => {
    const client = await lexical.tenant();
    const calls = [{ tool: "mail:send", effect: "write" }];
    await client.emit({
      intent: "send an email from ann to bo",
      code: 'await mcp.mail.send({ from: "ann", to: "bo" })',
      calls,
    });
    expect((await exampleFor(client, "send an email from cy to bo")).code).toContain(
      '{ from: args.from, to: "bo" }',
    );
    expect((await exampleFor(client, "send an email from bo to ann")).code).toContain(
      "{ from: args.from, to: args.to }",
    );
  });
});

describe("with an endpoint", () => {
  test("a tool is embedded again only when it changes, and another model gets vectors of its own", async () => {
    using endpoint = await embeddingsEndpoint();
    const learner = await learnerWith({ url: endpoint.url, model: "small", apiKey: "k" });
    const client = await learner.tenant();
    await client.train();
    expect(endpoint.inputs.splice(0)).toContain("Get the weather forecast for a city");
    expect(endpoint.authorization).toBe("Bearer k");
    await learner.restart();
    await client.list([tool("sky:forecast", "Tomorrow's weather")]);
    await client.train();
    expect(endpoint.inputs).toEqual(["forecast", "Tomorrow's weather"]);
    expect(await idsFor(client, "umbrella")).toEqual(["sky:forecast"]);

    await learner.restart(undefined, { embeddings: { url: endpoint.url, model: "other" } });
    await client.train();
    expect([await idsFor(client, "umbrella"), await idsFor(client, "rain")]).toEqual([[], ["sky:forecast"]]);
  });

  test("an outage makes discovery lexical, and training brings it back", async () => {
    using endpoint = await embeddingsEndpoint();
    endpoint.isDown = true;
    const client = await (await learnerWith({ url: endpoint.url, model: "small" })).tenant();
    expect((await client.train()).problem).toContain("answered 503");
    expect(await client.discover("weather")).toMatchObject({
      mode: "lexical",
      tools: [{ id: "sky:forecast" }],
    });
    endpoint.isDown = false;
    expect(await client.train()).toEqual({ status: "idle" });
    expect((await client.discover("umbrella")).mode).toBe("semantic");
  });

  test("a search that may not wait for a start still waits for an endpoint's answer", async () => {
    using endpoint = await embeddingsEndpoint();
    const client = await (await learnerWith({ url: endpoint.url, model: "small" })).tenant();
    await client.train();
    expect((await client.ask("discover", { intent: "umbrella", limit: 5, waitMs: 0 })).mode).toBe("semantic");
  });

  test("a large catalogue is searched through pgvector, past intents included", async () => {
    using endpoint = await embeddingsEndpoint();
    const filler = Array.from({ length: EXACT_SEARCH_ROWS_MAX }, (_, i) =>
      tool(`bulk:t${i}`, `Touch file ${i}`),
    );
    const client = await (
      await learnerWith({ url: endpoint.url, model: "small" })
    ).tenant([...filler, ...OFFICE]);
    await client.ask("importTraces", { traces: [imported("warn of the weather", "mail:send")] });
    await client.train();
    expect((await idsFor(client, "umbrella")).sort()).toEqual(["mail:send", "sky:forecast"]);
  });
});

test("training that a stopped replica left undone is finished by the next one", async () => {
  const abandoned = { status: "training", request: "r", aliveAt: 0 };
  await lexical.context.bus.records.put("acme", "learner.training", JSON.stringify(abandoned));
  const client = clientOf(lexical.context, "acme");
  expect((await client.ask("trainingStatus")).status).toBe("training");
  await expect
    .poll(async () => (await client.ask("trainingStatus")).status, { timeout: 60_000 })
    .toBe("idle");
});

test("the default model finds by meaning, for each part of an intent, and nothing for an unrelated one", async (context) => {
  const learner = await learnerWith({ folder: await modelOrSkip(context) });
  const client = await learner.tenant();
  const count = (intent, code) => ({ intent, code, calls: ["hr:users"], result: 4 });
  await client.emit(count("how many employees are there", "(await mcp.hr.users()).length"));
  await client.emit(count("count the number of employees", "const all = await mcp.hr.users(); all.length"));
  await client.emit(count("total number of employees", "mcp.hr.users().then((all) => all.length)"));
  await client.train();
  expect((await idsFor(client, "will it rain tomorrow"))[0]).toBe("sky:forecast");
  expect((await idsFor(client, "erase that old document"))[0]).toBe("files:delete");
  expect((await client.discover("number of staff")).capabilities).toHaveLength(1);
  for (const intent of ["bake a sourdough loaf", "prove the Riemann hypothesis", "tune my guitar"]) {
    expect(await client.discover(intent)).toEqual({ mode: "semantic", tools: [], capabilities: [] });
  }

  const developer = await learner.tenant(DEVELOPER);
  const expectEveryPart = async () => {
    await developer.train();
    for (const [intent, ...wanted] of SEVERAL_PARTS) {
      expect((await idsFor(developer, intent)).slice(0, 5), intent).toEqual(expect.arrayContaining(wanted));
    }
  };
  await expectEveryPart();
  const traces = DEVELOPER.filter(({ server }) => server === "git").map(({ id }) =>
    imported("go over the last git commits of an author", "git:git_log", id),
  );
  await developer.ask("importTraces", { traces });
  await expectEveryPart();
});
