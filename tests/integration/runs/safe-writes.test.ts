// No write buries what changed during a wait, or happens twice, unless a person was told.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Lab, until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { officialServer, Project } from "../../support/product.ts";
import { shared, sharedLab, sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";

const files = shared(new Project()).path;
const RECEIPT = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };
const bank = shared(
  await new Lab([
    { name: "pay", inputSchema: { type: "object" }, outputSchema: RECEIPT },
    { name: "send", inputSchema: { type: "object" } },
    { name: "odd", inputSchema: { type: "object", properties: { n: { type: "int" } }, required: ["n"] } },
  ]).listen(),
);
const lab = await sharedLab();
const system = await sharedSystem({
  lab,
  config: {
    mcpServers: {
      lab: { url: lab.url },
      gated: { url: lab.url },
      strict: { url: lab.url },
      bank: { url: bank.url },
      fs: officialServer("filesystem", files),
    },
    permissions: {
      lab: { approvalMode: "auto" },
      gated: { approvalMode: "writes" },
      strict: { approvalMode: "hil" },
      bank: { approvalMode: "auto" },
      fs: { approvalMode: "writes" },
    },
  },
});
const { client, run, decide, steer, ended, written } = system;
const approve = (view, rest) => decide(view, { action: "approve", ...rest });
const reads = () => system.callsTo("get");

describe("a write that follows from a read", () => {
  const edit = (key, server = "gated") => `{
    const { value } = await mcp.${server}.get({ key: "${key}" });
    await mcp.${server}.set({ key: "${key}", value: value + "!" });
  }`;

  test("shows a line that was added to a real file by hand, and leaves it there", async () => {
    const path = join(files, "notes.md");
    writeFileSync(path, "one\ntwo\n");
    const code = `
      const { content } = await mcp.fs.read_text_file(args);
      await mcp.fs.write_file({ ...args, content: content.toUpperCase() });`;
    const waiting = await run(code, { args: { path } });
    writeFileSync(path, "one\ntwo\nmine\n");
    const again = await approve(waiting);
    expect(again.pending).toMatchObject([
      {
        kind: "approval",
        reason: expect.stringContaining("has changed while it waited"),
        changes: [{ tool: "fs:read_text_file", args: { path }, diff: " one\n two\n+mine\n " }],
      },
    ]);
    const rejected = await decide(again, { action: "reject" });
    expect([rejected.error.name, readFileSync(path, "utf8")]).toEqual([
      "PermissionError",
      "one\ntwo\nmine\n",
    ]);
    expect((await client.replay(rejected.id)).matches).toBe(true);
  });

  test("notices a file that has appeared where there was none", async () => {
    const path = join(files, "new.md");
    const waiting = await run(
      `await mcp.fs.read_text_file(args).catch(() => mcp.fs.write_file({ ...args, content: "default" }));`,
      { args: { path } },
    );
    writeFileSync(path, "mine");
    expect((await approve(waiting)).pending[0].changes[0].diff).toContain('+content: "mine"');
  });

  test("goes at once if nothing has changed, and reads nothing twice if nobody was waited for", async () => {
    await run(edit("a", "lab"));
    expect(reads()).toBe(1);
    expect([(await approve(await run(edit("a")))).status, reads()]).toEqual(["completed", 3]);
  });

  test("asks again only once", async () => {
    const waiting = await run(edit("a"));
    await lab.call("set", { key: "a", value: 1 });
    const again = await approve(waiting);
    await lab.call("set", { key: "a", value: 2 });
    expect([(await approve(again)).status, written()]).toEqual(["completed", [1, 2, "null!"]]);
  });

  test.each([
    ["a grant", `await mcp.gated.set({ key: "other" });`, "gated", { action: "approve", grant: 5 }],
    ["the policy", `await ask.human("Go on?");`, "lab", { action: "answer", value: "yes" }],
  ])("asks though %s would let it go", async (_what, wait, server, answer) => {
    const waiting = await run(
      `await mcp.${server}.get({ key: "a" }); ${wait} await mcp.${server}.set({ key: "a" });`,
    );
    await lab.call("set", { key: "a", value: "mine" });
    expect((await decide(waiting, answer)).pending[0].changes[0].diff).toBe('-value: null\n+value: "mine"');
  });

  test("does not take the run's own writes for somebody's change, and keeps their order", async () => {
    const first = await run(`
      await mcp.gated.get({ key: "a" });
      await Promise.all([["a", 1], ["b", 2], ["a", 3]].map(([key, value]) => mcp.gated.append({ key, value })));
      await mcp.gated.append({ key: "a", value: 4 });`);
    const done = await approve(await approve(first));
    const { events } = await client.events(done.id);
    const sent = events.filter(({ type }) => type === "call.sent").map(({ call }) => call);
    expect([done.status, sent]).toEqual(["completed", sent.toSorted()]);
  });

  test("still looks after a write of the run's own that failed, was a dry run, or went to another file", async () => {
    const [a, b] = ["a.md", "b.md"].map((name) => join(files, name));
    const edits = (oldText) => `edits: [{ oldText: "${oldText}", newText: "x" }]`;
    for (const [read, first] of [
      ["read_text_file({ path: b })", `edit_file({ path: b, ${edits("absent")} }).catch(() => {})`],
      ["read_text_file({ path: b })", `edit_file({ path: b, ${edits("two")}, dryRun: true })`],
      ["read_multiple_files({ paths: [a, b] })", `write_file({ path: a, content: "" })`],
    ]) {
      const code = `const { a, b } = args; await mcp.fs.${read}; await mcp.fs.${first}; await mcp.fs.write_file({ path: b, content: "" });`;
      const statuses = [];
      for (const meanwhile of ["two\n", "two\nmine\n"]) {
        writeFileSync(a, "one\n");
        writeFileSync(b, "two\n");
        const second = await approve(await run(code, { args: { a, b } }));
        writeFileSync(b, meanwhile);
        const { status, pending } = await approve(second);
        statuses.push(pending[0]?.changes[0].diff ?? status);
      }
      expect(statuses, first).toEqual(["completed", expect.stringContaining("+mine")]);
    }
  });

  test("never makes a read again that needed approval, and says so", async () => {
    const waiting = await approve(await run(edit("a", "strict")));
    expect(waiting.pending[0].reason).toContain("cannot look again");
    expect([(await approve(waiting)).status, reads()]).toEqual(["completed", 1]);
  });
});

describe("a write that was in doubt", () => {
  async function interrupted(tool, code) {
    bank.reset();
    const release = bank.hold(tool);
    const { id } = await client.submit({ code });
    await until(() => bank.calls.length === 1);
    await bank.close();
    release();
    await bank.listen();
    return client.run(id, WAIT);
  }
  const retrying = (call) => `for (let i = 0; i < 3; i++) try { return (await ${call}).id; } catch {}`;

  test("is resolved only with a result that fits the tool's output schema", async () => {
    const waiting = await interrupted("pay", retrying(`mcp.bank.pay({ to: "a" })`));
    await expect(decide(waiting, { action: "resolve", value: null })).rejects.toThrow(
      'such as {"id":""}: result must be object',
    );
    const done = await decide(waiting, { action: "resolve", value: { id: "r1" } });
    expect([done.result, bank.calls.length]).toEqual(["r1", 1]);
  });

  test.each([
    `{ to: "a" }`,
    `{ to: "a", request: crypto.randomUUID(), at: new Date(), ms: Date.now() }`,
    `{ to: "a", ref: "pay-" + Math.random().toString(36).slice(2) }`,
    `{ to: "a", attempt: i }`,
  ])("and is said to have happened asks before %s goes out again", async (input) => {
    const waiting = await interrupted("send", retrying(`mcp.bank.send(${input})`));
    const again = await decide(waiting, { action: "resolve", value: null });
    expect([again.pending[0].reason, bank.calls.length]).toEqual([
      expect.stringContaining("already happened"),
      1,
    ]);
    expect([(await approve(again)).status, bank.calls.length]).toEqual(["completed", 2]);
  });

  test("holds up no other write of the same tool", async () => {
    const ids = ["0b7e6a3c-1111-4111-8111-111111111111", "0b7e6a3c-2222-4222-8222-222222222222"];
    const waiting = await interrupted(
      "send",
      `for (const id of ${JSON.stringify(ids)}) await mcp.bank.send({ id });`,
    );
    expect([(await decide(waiting, { action: "resolve" })).status, bank.calls.length]).toEqual([
      "completed",
      2,
    ]);
  });
});

describe("a fork", () => {
  const append = (value, server = "lab") => `await mcp.${server}.append({ key: "k", value: ${value} });`;
  const fork = (original, body) => client.fork(original.id, { decision: "d1", ...body }, WAIT);
  const answer = { action: "answer", value: "yes" };
  const BOOKS = `${append(`"book"`)} compensate({ tool: "lab:append", args: { key: "k", value: "cancel" } });
    await ask.human("Go on?");`;

  test("asks before it repeats a write that policy allows, and so does a fork of it", async () => {
    const original = await decide(await run(`await ask.human("Go on?"); ${append(1)}`), answer);
    const forked = await fork(original, answer);
    const reason = expect.stringMatching(/original run already sent.*lab:append \{"key":"k","value":1\}/);
    expect([forked.pending[0].reason, written()]).toEqual([reason, [1]]);
    await decide(forked, { action: "reject" });
    const second = await fork(forked, answer);
    expect(second.pending[0].reason).toEqual(reason);
    expect([(await approve(second)).status, written()]).toEqual(["completed", [1, 1]]);
  });

  test("that approves other arguments says that the call was already made", async () => {
    const original = await approve(await run(append(500, "gated")));
    const forked = await fork(original, { action: "approve", args: [{ key: "k", value: 50 }] });
    expect([forked.pending[0].reason, written()]).toEqual([expect.stringContaining('"value":500'), [500]]);
  });

  test("that approves what the original rejected just sends it", async () => {
    const original = await decide(await run(append(1, "gated")), { action: "reject" });
    expect([(await fork(original, { action: "approve" })).status, written()]).toEqual(["completed", [1]]);
  });

  test("asks once before it builds on work that was undone", async () => {
    const original = await decide(await run(`${BOOKS} ${append(`"pay"`)} ${append(`"mail"`)}`), {
      action: "reject",
    });
    await ended(original.id);
    const forked = await fork(original, answer);
    expect(forked).toMatchObject({
      pending: [{ reason: expect.stringMatching(/undone.*"cancel"/) }],
      forkOf: { laterWrites: [], laterUndos: [{ args: { value: "cancel" } }] },
    });
    expect([(await approve(forked)).status, written()]).toEqual([
      "completed",
      ["book", "cancel", "pay", "mail"],
    ]);
  });

  test("learns of undos that ran while it waited", async () => {
    const original = await decide(await run(`${BOOKS} ${append(`"pay"`, "gated")}`), answer);
    const forked = await fork(original, answer);
    await steer(original, { type: "abort" });
    await ended(original.id);
    expect([(await approve(forked)).pending[0].reason, written()]).toEqual([
      expect.stringContaining("undone"),
      ["book", "cancel"],
    ]);
  });
});

test("the program and the run view say which calls an approver edited", async () => {
  const args = [{ key: "k", value: 50 }];
  const done = await approve(
    await run(`await mcp.gated.set({ key: "k", value: 500 }); return state.edits;`),
    { args },
  );
  expect(done.result).toEqual([
    { tool: "gated:set", args: args[0], requestedArgs: { key: "k", value: 500 } },
  ]);
  expect((await client.replay(done.id)).matches).toBe(true);
  expect(done.editedCalls).toMatchObject([
    { tool: "gated:set", args: args[0], requestedArgs: { value: 500 } },
  ]);
  expect(
    (await approve(await run(`await mcp.gated.set({ value: 50, key: "k" });`), { args })).editedCalls,
  ).toBeUndefined();
});

test("a tool that declares itself a write cannot be remembered as a read", async () => {
  const waiting = await run(`await mcp.gated.set({ key: "k" });`);
  await expect(approve(waiting, { remember: "read_only" })).rejects.toThrow("declares that it writes");
  expect([(await client.run(waiting.id)).status, lab.writes]).toEqual(["waiting", []]);
});

test.each([
  ["written as a plain number", "9007199254740993"],
  [
    "parsed out of a tool's text",
    `JSON.parse(await mcp.lab.say({ text: '{"id":' + 90071992 + '54740993}' })).id`,
  ],
])("an id that was %s is not sent rounded", async (_how, id) => {
  const { error } = await run(`const id = ${id}; await mcp.lab.set({ key: "k", value: { ids: [id] } });`);
  expect([error.message, lab.writes]).toEqual([expect.stringContaining("9007199254740993n"), []]);
  expect((await run(`await mcp.lab.set({ value: [9007199254740993n, 2 ** 60, 1e30] });`)).status).toBe(
    "completed",
  );
});

describe("a timer that is pending when the program returns", () => {
  const SLEEP = "const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));";
  const outcomeOf = async (code) => ended((await run(`${SLEEP} ${code}; return "saved";`)).id);

  test("is waited for if a write follows it", async () => {
    const done = await outcomeOf(`[1, 2, 3].forEach(async (value) => {
      for (let nap = 0; nap < value; nap++) await sleep(10 * value);
      await mcp.lab.append({ key: "k", value });
    })`);
    expect([done.result, written(), (await client.replay(done.id)).matches]).toEqual([
      "saved",
      [1, 2, 3],
      true,
    ]);
  });

  test("lets a retry loop that nobody awaits fail the run", async () => {
    const failed = await outcomeOf(`(async () => {
      for (let tries = 1; ; tries++) {
        try { return await mcp.lab.reject({ message: "no" }); } catch (error) { await sleep(5); if (tries === 3) throw error; }
      }
    })()`);
    expect([failed.error.message, lab.writes.length]).toEqual(["no", 3]);
  });

  test.each([
    `await Promise.race([mcp.lab.users({}), sleep(1e9).then(() => { throw new Error("late"); })])`,
    "(async () => { for (;;) await sleep(1); })()",
  ])("is dropped if nothing comes of it: %s", async (code) => {
    expect((await outcomeOf(code)).result).toBe("saved");
  });
});

test("a faulty schema is still enforced as far as it goes, and the run says so", async () => {
  expect((await run(`await mcp.bank.odd({});`)).error.message).toContain("input.n is missing");
  expect(await run(`await mcp.bank.odd({ n: 1 });`)).toMatchObject({
    status: "completed",
    warnings: [expect.stringContaining("bank:odd is faulty")],
  });
});
