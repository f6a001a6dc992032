// A person sees all that a run is about to do, and one answer covers exactly that.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { officialServer, Project } from "../../support/product.ts";
import { shared, sharedLab, sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";
import { issueKey } from "../../support/tenants.ts";

const files = shared(new Project()).path;
const lab = await sharedLab();
const { url } = lab;
const system = await sharedSystem({
  lab,
  config: {
    mcpServers: {
      lab: { url },
      gated: { url },
      strict: { url },
      ruled: { url },
      fs: officialServer("filesystem", files),
    },
    permissions: {
      lab: { approvalMode: "auto" },
      gated: { approvalMode: "writes", tools: { reject: { approvalMode: "deny" } } },
      strict: { approvalMode: "hil" },
      ruled: {
        approvalMode: "auto",
        tools: { set: { rules: [{ when: "args.value == 1", approvalMode: "hil" }] } },
      },
      fs: { approvalMode: "writes" },
    },
  },
});
const { client, run, decide, written } = system;
const preview = (view) => client.preview(view.id, view.pending[0].id);
const dryRun = (code, rest) => client.dryRun({ code, ...rest });
const approve = (view, rest) => decide(view, { action: "approve", ...rest });
const approveAll = async (view, rest) => approve(view, { preview: (await preview(view)).id, ...rest });
const values = (calls) => calls.map(({ args }) => args.value);
const set = (value, server = "gated") => `await mcp.${server}.set({ key: "k", value: ${value} });`;
const LOOP = `for (const value of [1, 2, 3, 4]) await mcp.gated.append({ key: "k", value });`;
const MAKE = `const made = await mcp.gated.append({ key: "list", value: "first" });\n`;

describe("approving a preview", () => {
  test("a rename in 16 files shows each diff, and takes one answer", async () => {
    const paths = Array.from({ length: 16 }, (_, index) => join(files, `${index}.ts`));
    for (const path of paths) writeFileSync(path, "// kept\nexport const oldName = 1;\n");
    const code = `for (const path of args.paths) {
      const { content } = await mcp.fs.read_text_file({ path });
      await mcp.fs.write_file({ path, content: content.replaceAll("oldName", "newName") });
    }`;
    const waiting = await run(code, { args: { paths } });
    const { id, own, calls, complete } = await preview(waiting);
    expect([own.length, calls.length, complete]).toEqual([1, 15, true]);
    for (const { changes } of [...own, ...calls])
      expect(changes[0].diff).toContain("-export const oldName = 1;\n+export const newName = 1;");
    expect((await approve(waiting, { preview: id })).status).toBe("completed");
    for (const path of paths) expect(readFileSync(path, "utf8")).toContain("newName");
  });

  test("works after a restart, is journalled for each call, and replays", async () => {
    const waiting = await run(LOOP);
    const { id } = await preview(waiting);
    expect((await preview(waiting)).id).toBe(id);
    await system.restart();
    expect([(await approve(waiting, { preview: id })).status, written()]).toEqual([
      "completed",
      [1, 2, 3, 4],
    ]);
    const { events } = await client.events(waiting.id);
    const covered = events.filter((event) => event.type === "call.matched" && event.covered);
    expect(covered.map(({ call, decision }) => `${call} ${decision}`)).toEqual(["2 d1", "3 d1", "4 d1"]);
    expect((await client.replay(waiting.id)).matches).toBe(true);
    expect((await approve(waiting, { preview: id })).status).toBe("completed");
  });

  test("covers different tools, which a grant does not, and lists what needs no approval apart", async () => {
    const waiting = await run(`${MAKE}${set(1)} ${set(2, "lab")}
      await mcp.gated.delete({ key: "k" }); await mcp.strict.users({});
      compensate({ tool: "gated:delete", args: { key: made.length } });`);
    const { id, calls, others, undos } = await preview(waiting);
    expect(calls.map(({ tool }) => tool)).toEqual(["gated:set", "gated:delete", "strict:users"]);
    expect([others, undos]).toMatchObject([
      [{ tool: "lab:set", gated: false }],
      [{ tool: "gated:delete", gated: true }],
    ]);
    expect(lab.calls).toEqual([]);
    expect((await approve(waiting, { preview: id })).status).toBe("completed");
  });

  test("answers the run's other open approvals too", async () => {
    const { id } = await run(`await Promise.all([1, 2, 3].map(async (value) => {
      await mcp.lab.echo({ delayMs: value * 30 }); await mcp.gated.set({ key: value, value }); }));`);
    await until(async () => (await client.run(id)).pending.flatMap(({ calls }) => calls).length === 3);
    await approveAll(await client.run(id));
    expect([(await system.ended(id)).status, written().toSorted()]).toEqual(["completed", [1, 2, 3]]);
  });

  test("a call that is left out asks, even under a grant, and the rest stay approved", async () => {
    const waiting = await run(LOOP);
    const { id, calls } = await preview(waiting);
    await expect(approve(waiting, { preview: id, leaveOut: ["99"] })).rejects.toThrow(/no call "99"/);
    const asked = await approve(waiting, { preview: id, leaveOut: [calls[1].id], grant: 9 });
    expect([values(asked.pending[0].calls), written()]).toEqual([[3], [1, 2]]);
    expect(asked.pending[0].reason).toContain("left out");
    expect([(await approve(asked)).status, written()]).toEqual(["completed", [1, 2, 3, 4]]);
  });

  test.each([true, false])(
    "one of a decision's own calls can be left out (preview: %s)",
    async (previews) => {
      const waiting = await run(`
      await Promise.allSettled([1, 2, 3].map((value) => mcp.gated.set({ key: value, value }))); ${set(4)}`);
      await expect(approve(waiting, { leaveOut: ["1", "2", "3"] })).rejects.toThrow("every call");
      await expect(approve(waiting, { leaveOut: ["2"], grant: 1 })).rejects.toThrow('"grant" cannot');
      await (previews ? approveAll : approve)(waiting, { leaveOut: ["2"] });
      await until(() => lab.writes.length === 2);
      await system.restart();
      const asked = await client.run(waiting.id);
      expect(values(asked.pending[0].calls)).toEqual([2]);
      const { status } = await decide(asked, { action: "reject" });
      expect([status, written().toSorted()]).toEqual(
        previews ? ["completed", [1, 3, 4]] : ["waiting", [1, 3]],
      );
    },
  );

  test("a call that turns out otherwise asks, and says how it differs", async () => {
    await lab.call("set", { key: "payee", value: "shown" });
    const waiting = await run(`${set(0)} ${set(`(await mcp.lab.get({ key: "payee" })).value`)}`);
    const { id } = await preview(waiting);
    await lab.call("set", { key: "payee", value: "other" });
    const [{ reason, differences }] = (await approve(waiting, { preview: id })).pending;
    expect(reason).toContain('value is "other", not "shown"');
    expect(differences[0].diff).toContain('-value: "shown"\n+value: "other"');
  });

  test("covers a call that a rule asks about, unless the rule turns on a value that was not shown", async () => {
    const asked = await approveAll(await run(MAKE + set(1, "ruled") + set("made.length", "ruled")));
    expect([asked.pending[0].reason, written()]).toEqual([expect.stringContaining("rule 1"), ["first", 1]]);
  });

  test("sends nothing while the run is paused, and holds once it resumes", async () => {
    const paused = await system.steer(await run(LOOP), { type: "pause" });
    expect([(await approveAll(paused)).status, written()]).toEqual(["waiting", []]);
    await system.steer(paused, { type: "resume" });
    expect([(await system.ended(paused.id)).status, written()]).toEqual(["completed", [1, 2, 3, 4]]);
  });

  test("a covered write is still held back if what it follows from changed during the wait", async () => {
    const waiting = await run(`await mcp.gated.get({ key: "k" }); ${MAKE}${set(1)}`);
    const { id } = await preview(waiting);
    await lab.call("set", { key: "k", value: "theirs" });
    expect((await approve(waiting, { preview: id })).pending[0].changes[0].diff).toContain("theirs");
    expect(written()).toEqual(["theirs", "first"]);
  });

  test("its id is for that decision of that run, for an approver, and not for a fork", async () => {
    const [first, second] = [await run(LOOP), await run(LOOP)];
    const { id } = await preview(first);
    const agent = (await issueKey(client, "agent")).client;
    const answer = { action: "approve", preview: id };
    await expect(agent.preview(first.id, "d1")).rejects.toMatchObject({ code: "forbidden" });
    await expect(agent.decide(first.id, "d1", answer)).rejects.toMatchObject({ code: "forbidden" });
    await expect(decide(second, answer)).rejects.toThrow(/has no preview/);
    await expect(decide(await approve(first), answer)).rejects.toThrow(/has no preview/);
    await expect(client.fork(first.id, { decision: "d1", ...answer }, WAIT)).rejects.toThrow(
      /has no preview/,
    );
    await expect(client.preview(first.id, "d1")).rejects.toMatchObject({ code: "already_decided" });
  });

  test("a fork does not inherit it", async () => {
    const waiting = await run(LOOP);
    const { id, calls } = await preview(waiting);
    await approve(await approve(waiting, { preview: id, leaveOut: [calls[0].id] }));
    const fork = await client.fork(
      waiting.id,
      { decision: "d2", action: "approve", args: [{ key: "x" }] },
      WAIT,
    );
    const { events } = await client.events(fork.id);
    expect([fork.status, events.some((event) => event.covered)]).toEqual(["waiting", false]);
  });

  test("an undo still asks, and its preview lists the undos after it", async () => {
    const undo = (key) => `compensate({ tool: "gated:delete", args: { key: "${key}" } });`;
    const undoing = await approveAll(await run(`${set(1)} ${undo("a")} ${set(2)} ${undo("b")} null.x;`));
    expect(await preview(undoing)).toMatchObject({
      own: [{ args: { key: "b" } }],
      calls: [],
      undos: [{ args: { key: "a" } }],
    });
    await approve(await approve(undoing));
  });

  test("it is erased with its run", async () => {
    const waiting = await run(LOOP);
    await approveAll(waiting);
    const subject = { topic: "history.previews", tenant: "default", key: waiting.id };
    expect(await system.context.bus.streams.read(subject)).toHaveLength(1);
    await client.request("DELETE", `/v1/runs/${waiting.id}`);
    expect(await system.context.bus.streams.read(subject)).toEqual([]);
  });
});

describe("a value from an earlier result", () => {
  test("is shown as one, alone or in a text, and is filled from the real result", async () => {
    const waiting = await run(
      `${MAKE}console.log(made, made.length); ${set("made.length")} ${set("`now ${made.length}`")}`,
    );
    const { id, calls, complete } = await preview(waiting);
    const part = { call: "1", path: ["length"] };
    expect([complete, values(calls)]).toEqual([
      true,
      ["‹result of call 1: length›", "now ‹result of call 1: length›"],
    ]);
    expect(calls.map(({ references }) => references)).toEqual([
      [{ at: ["value"], value: part }],
      [{ at: ["value"], text: ["now ", part] }],
    ]);
    expect([(await approve(waiting, { preview: id })).status, written()]).toEqual([
      "completed",
      ["first", 1, "now 1"],
    ]);
  });

  test("passes between the tasks of a list, and from a write that needs no approval", async () => {
    const tasks = [
      { id: "a", tool: "gated:set", args: { key: "a", value: 0 } },
      { id: "b", tool: "lab:append", args: { key: "list", value: { $ref: "a.ok" } } },
      { id: "c", tool: "gated:set", args: { key: "c", value: { $ref: "b.length" } } },
    ];
    const done = await approveAll(await client.submit({ tasks }, WAIT));
    expect([done.status, written()]).toEqual(["completed", [0, true, 1]]);
  });

  test("is not filled once a person has edited the call that gives it", async () => {
    const asked = await approveAll(await run(MAKE + set("made.length")), {
      args: [{ key: "other", value: "edited" }],
    });
    expect([asked.status, written()]).toEqual(["waiting", ["edited"]]);
  });

  test("a literal that reads like one is not filled", async () => {
    const waiting = await run(MAKE + set(`made.length === 1 ? 1 : "‹result of call 1: length›"`));
    expect((await preview(waiting)).calls[0].references).toBeUndefined();
    expect([(await approveAll(waiting)).status, written()]).toEqual(["waiting", ["first"]]);
  });

  test("cannot be approved ahead if the program computes with it", async () => {
    const waiting = await run(MAKE + set("made.length.toFixed(1)"));
    expect(await preview(waiting)).toMatchObject({
      complete: false,
      calls: [{ asksAgain: expect.any(String) }],
    });
    expect((await approveAll(waiting)).status).toBe("waiting");
  });

  test("makes a call gated if its tool has rules", async () => {
    const { calls } = await dryRun(MAKE + set(2, "ruled") + set("made.length", "ruled"));
    expect(calls.map(({ gated }) => gated)).toEqual([true, false, true]);
  });
});
