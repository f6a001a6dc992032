import type { RunView } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { serveInProcess } from "../../support/cli.ts";
import { Project } from "../../support/product.ts";
import { shared, sharedLab } from "../../support/shared.ts";
import { labConfig } from "../../support/system.ts";

const CTRL_C = "\u0003";
const CLEAR_LINE = "\u0015";
const SET = `await mcp.gated.set({ key: "k", value: 1 }); return "sent";`;

const LOOP = `for (const value of [1, 2, 3, 4]) await mcp.gated.append({ key: "k", value });`;

const lab = await sharedLab();
const project = shared(new Project(labConfig(lab)));
const cli = shared(await serveInProcess(project));
const issued = await cli.atTerminal(["keys", "create", "--role", "approver"]).ended;
const asApprover = { env: { REPRISE_KEY: issued.stdout } };

const start = (stdin: string, ...flags: string[]) => cli.json<RunView>(["run", "-", ...flags], { stdin });
const startAtTerminal = (code: string, ...flags: string[]) =>
  cli.atTerminal(["run", project.write("program.ts", code), ...flags]);
const written = () => lab.writes.map(({ args }) => args.value);

/** Cuts the connection under a write, so that nobody knows its outcome. */
async function loseWrite(): Promise<void> {
  await until(() => lab.writes.length > 0);
  await lab.close();
  await lab.listen();
}

describe("from a script", () => {
  test("a failed run is mended by its short id, and a write that may repeat takes the earlier result", async () => {
    const code = `await mcp.lab.set({ key: "k", value: 1 }); await mcp.lab.set({ key: "at", value: Date.now() });`;
    const { stderr } = await cli.reprise(["run", "-"], { stdin: `${code} null.length;` });
    const [, failed = ""] = /--continues (\w+)/.exec(stderr) ?? [];
    const { id } = await start(`${code} return "mended";`, "--continues", failed.slice(0, 6));
    expect((await cli.reprise(["show", id])).stdout).toMatch(
      new RegExp(`Continues ${failed}.*Run ${failed} sent lab:set.*reuse ${id}`, "s"),
    );
    expect(await cli.reprise(["reuse", id])).toMatchObject({ code: 0, stdout: '"mended"\n' });
    expect((await cli.reprise(["show", failed])).stdout).toContain(`Continued by ${id}`);
    expect(written()).toHaveLength(2);
  });

  test("approving needs a terminal or an explicit key", async () => {
    const { id } = await start(SET);
    const refused = await cli.reprise(["approve", id]);
    expect(refused).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("This decision is for a person"),
    });
    expect(written()).toEqual([]);
    expect(await cli.reprise(["approve", id], asApprover)).toMatchObject({ code: 0, stdout: '"sent"\n' });
    expect((await cli.reprise(["approve", id], asApprover)).stderr).toContain("nothing to approve");
    expect(written()).toEqual([1]);
  });

  test("a fork needs the same, and names the original's later writes", async () => {
    const { id, pending } = await start(SET);
    const decision = pending[0].id;
    expect(await cli.json(["reject", id, "--reason", "not today"])).toMatchObject({ status: "failed" });
    expect((await cli.reprise(["fork", id, decision, "approve"])).code).toBe(1);
    expect(written()).toEqual([]);
    const forked = await cli.json(["fork", id, decision, "approve", '{"key":"k","value":2}'], asApprover);
    expect({ status: forked.status, written: written() }).toEqual({ status: "completed", written: [2] });
    const { stderr } = await cli.reprise(["fork", forked.id, decision, "reject"], asApprover);
    expect(stderr).toMatch(/these writes later\n {2}gated:set/);
  });

  test("an approver can edit the arguments and grant more calls", async () => {
    const { id } = await start(`for (const value of [1, 2, 3]) await mcp.gated.append({ key: "k", value });`);
    const flags = ["--args", '{"key": "k", "value": 9}', "--grant", "2"];
    expect(await cli.json(["approve", id, ...flags], asApprover)).toMatchObject({ status: "completed" });
    expect(written()).toEqual([9, 2, 3]);
  });

  test("show lists all that would follow, and its command approves just that", async () => {
    const { id } = await start(LOOP);
    const [, command = ""] =
      /\$ reprise (.*) {2}# all 4/.exec((await cli.reprise(["show", id])).stdout) ?? [];
    expect((await cli.reprise([...command.split(" "), "--leave-out", "9"], asApprover)).code).toBe(2);
    await cli.reprise([...command.split(" "), "--leave-out", "3"], asApprover);
    expect(written()).toEqual([1, 2]);
    const { stderr } = await cli.reprise(["approve", id, "--all"], asApprover);
    expect([stderr, written()]).toEqual([expect.stringContaining("value: 4"), [1, 2, 3, 4]]);
  });

  test("one of several calls that wait together can be left out", async () => {
    const { id } = await start(
      `await Promise.all([1, 2].map((value) => mcp.gated.set({ key: value, value })));`,
    );
    await cli.reprise(["approve", id, "--leave-out", "1"], asApprover);
    await until(() => written().length === 1);
    expect(written()).toEqual([2]);
    await cli.reprise(["approve", id], asApprover);
    expect(written()).toEqual([2, 1]);
  });

  test("an undo says that it is one, and why the run ended", async () => {
    const code = `compensate({ tool: "gated:delete", args: { key: "k" } }); await mcp.lab.set({ key: "k" }); throw new Error("No disk");`;
    expect((await cli.reprise(["run", "-"], { stdin: code })).stderr).toMatch(
      /This is an undo.*the run failed: No disk/,
    );
  });

  test("always allowing a tool lasts until it is forgotten", async () => {
    const remove = `await mcp.gated.delete({ key: "k" })`;
    await cli.reprise(["approve", (await start(remove)).id, "--always"], asApprover);
    expect((await start(remove)).status).toBe("completed");
    expect((await cli.reprise(["remembered"])).stdout).toBe("gated:delete  always allowed\n");
    await cli.reprise(["remembered", "forget", "gated:delete"]);
    expect((await start(remove)).status).toBe("waiting");
  });

  test("a question for the agent needs no key, and an answer that does not fit leaves it open", async () => {
    const { id } = await start(`return ask.agent({ question: "How many?", schema: { type: "integer" } })`);
    expect((await cli.reprise(["answer", id, "many"])).code).toBe(1);
    expect((await cli.reprise(["approve", id])).stderr).toContain(`reprise answer ${id} VALUE`);
    expect((await cli.reprise(["answer", id, "12"])).stdout).toBe("12\n");
  });

  test.each([
    [["resolve", "last", '{"length": 5}'], 5, [1]],
    [["retry", "last"], 2, [1, 1]],
  ])("a write in doubt is settled by %j", async (args, length, writes) => {
    const release = lab.hold("append");
    const started = start(`return mcp.lab.append({ key: "k", value: 1 })`);
    await loseWrite();
    expect((await started).pending[0].kind).toBe("in_doubt");
    release();
    expect(await cli.json(args, asApprover)).toMatchObject({ result: { length } });
    expect(written()).toEqual(writes);
  });
});

describe("at a terminal", () => {
  test("an approval is asked in place, and Enter alone approves nothing", async () => {
    const terminal = startAtTerminal(SET);
    await terminal.reply("Send?", "\r");
    await terminal.see("Send?");
    expect(written()).toEqual([]);
    await terminal.reply("[l]ater", "y\r");
    expect(await terminal.ended).toMatchObject({ code: 0, stdout: '"sent"\n' });
    expect(written()).toEqual([1]);
  });

  test("arguments can be edited, with another try after a slip", async () => {
    const terminal = startAtTerminal(SET);
    await terminal.reply("Send?", "e\r");
    await terminal.reply('{"key":"k","value":1}', "}\r");
    await terminal.see("That is not JSON");
    await terminal.reply("Send?", "edit\r");
    await terminal.reply('{"key":"k","value":1}', `${CLEAR_LINE}{"key":"k","value":5}\r`);
    expect((await terminal.ended).stderr).toContain('✓ gated:set {"key":"k","value":5}');
    expect(written()).toEqual([5]);
  });

  test("a long argument says that it is cut, and can be seen whole", async () => {
    const terminal = startAtTerminal(`await mcp.gated.set({ value: "x\\n".repeat(40) + "the end" })`);
    await terminal.see("and 11 more lines");
    await terminal.reply("[v]iew whole", "v\r");
    await terminal.see("│ the end");
    await terminal.reply("Send?", "n\r");
    expect([(await terminal.ended).code, written()]).toEqual([1, []]);
  });

  test("calls like this are allowed by a rule that is shown first, listed and forgotten", async () => {
    const terminal = startAtTerminal(
      `for (const value of [1, 2]) await mcp.gated.append({ key: "/notes/" + value, value });`,
    );
    await terminal.reply("[c]alls like this", "c\r");
    await terminal.see('Allow gated:append when within(args.key, "/notes")');
    await terminal.reply("save this?", "h\r");
    expect([(await terminal.ended).code, written()]).toEqual([0, [1, 2]]);
    const [, id = ""] = /rule (\w+), until/.exec((await cli.reprise(["remembered"])).stdout) ?? [];
    await cli.reprise(["remembered", "forget", "gated:append", "--rule", id]);
    expect((await cli.reprise(["remembered"])).stdout).toBe("Nothing is remembered.\n");
  });

  test("a rule on arguments is set and removed", async () => {
    const when = ["--when", "args.value == 1"];
    const shown = await cli.atTerminal(["policy", "set", "gated:set", "deny", ...when]).ended;
    expect(shown.stdout).toMatch(/set +own 1 +deny +args.value == 1/);
    expect((await start(SET)).status).toBe("failed");
    await cli.atTerminal(["policy", "unset", "gated:set", ...when]).ended;
    expect((await start(SET)).status).toBe("waiting");
  });

  test("one review can cover a loop", async () => {
    const terminal = startAtTerminal(
      `for (const value of [1, 2, 3]) await mcp.gated.append({ key: "k", value });`,
    );
    await terminal.reply("Send?", "g\r");
    await terminal.reply("How many more", "2\r");
    expect([(await terminal.ended).code, written()]).toEqual([0, [1, 2, 3]]);
  });

  test("a call can be left out, and then asks alone", async () => {
    const terminal = startAtTerminal(LOOP);
    await terminal.see("[a]ll 4");
    await terminal.reply("[l]ater", "x\r");
    await terminal.reply("Leave out which of 1-4?", "4\r");
    await terminal.reply("Send the other 3 calls?", "y\r");
    await terminal.see("but it was left out");
    await terminal.reply("Send?", "n\r");
    expect([(await terminal.ended).code, written()]).toEqual([1, [1, 2, 3]]);
  });

  test("a slow preview does not hold up the plain approval", async () => {
    const release = lab.hold("get");
    const terminal = startAtTerminal(
      `await mcp.gated.set({ key: "k", value: 1 }); await mcp.lab.get({ key: "other" });`,
    );
    await terminal.see("There is no preview");
    await terminal.reply("[p]review", "y\r");
    await until(() => written().length === 1);
    release();
    expect((await terminal.ended).code).toBe(0);
  });

  test("watch with no run is an inbox, and a key pressed ahead answers nothing", async () => {
    const set = (value: number) => start(`await mcp.gated.set({ key: "k", value: ${value} })`);
    for (const { run, decision } of (await cli.json(["watch"])).decisions)
      await cli.reprise(["reject", run, decision.id]);
    await set(1);
    // Its preview waits for the read, so the keys below are certain to come before it is shown.
    const second = await start(
      `await mcp.gated.set({ key: "k", value: 2 }); await mcp.lab.get({ key: "other" });`,
    );
    const release = lab.hold("get");
    expect((await cli.reprise(["watch"])).code).toBe(3);
    const terminal = cli.atTerminal(["watch"]);
    await terminal.see("2 decisions wait");
    await terminal.reply("[l]ater", "y\r");
    await terminal.reply("Approved", "y\ry");
    release();
    await terminal.see("value: 2");
    await terminal.reply("[l]ater", "\r");
    await terminal.see("[l]ater");
    await cli.reprise(["reject", second.id]);
    await terminal.see("was answered elsewhere");
    await terminal.see("Nothing waits");
    await set(3);
    await terminal.see("value: 3");
    await terminal.reply("[l]ater", "l\r");
    await terminal.see("1 decision for later");
    terminal.signal("SIGINT");
    expect([(await terminal.ended).code, written()]).toEqual([0, [1]]);
  });

  test.each(["l\r", CTRL_C])("%j leaves the run waiting", async (keys) => {
    const terminal = startAtTerminal(SET);
    await terminal.reply("Send?", keys);
    expect([(await terminal.ended).code, written()]).toEqual([3, []]);
  });

  test("an answer given elsewhere ends the prompt", async () => {
    const terminal = startAtTerminal(SET);
    await terminal.see("Send?");
    await cli.reprise(["approve", "last"], asApprover);
    expect(await terminal.ended).toMatchObject({ code: 0, stdout: '"sent"\n' });
  });

  test("questions take a choice's number, yes or no, and text", async () => {
    const terminal = startAtTerminal(`return [
      await ask.human({ question: "Colour?", choices: ["red", "blue"] }),
      await ask.human({ question: "Sure?", schema: { type: "boolean" } }),
      await ask.human({ question: "Postcode?" }),
    ]`);
    await terminal.see("2. blue");
    await terminal.reply("Answer", "2\r");
    await terminal.see("Sure?");
    await terminal.reply("Answer", "No\r");
    await terminal.see("Postcode?");
    await terminal.reply("Answer", "1200\r");
    expect(JSON.parse((await terminal.ended).stdout)).toEqual(["blue", false, "1200"]);
  });

  test("a checkpoint can stop the run", async () => {
    const terminal = startAtTerminal(`await mcp.lab.set({ key: "k", value: 1 })`, "--mode", "interactive");
    await terminal.see("Checkpoint before layer 0");
    await terminal.reply("Go on?", "n\r");
    expect([(await terminal.ended).code, written()]).toEqual([1, []]);
  });

  test("a write in doubt can be called done", async () => {
    const release = lab.hold("append");
    const terminal = startAtTerminal(`return mcp.lab.append({ key: "k", value: 1 })`);
    await loseWrite();
    release();
    await terminal.reply("[d]one already", "d\r");
    await terminal.reply("as JSON", "7\r");
    expect([(await terminal.ended).stdout, written()]).toEqual(["7\n", [1]]);
  });
});

describe("steering", () => {
  const tasks = JSON.stringify([
    { id: "gate", tool: "gated:set", args: { key: "k", value: "gate" } },
    { id: "edited", tool: "lab:set", args: { key: "k", value: "old" }, dependsOn: ["gate"] },
    { id: "unwanted", tool: "lab:set", args: { key: "k", value: "unwanted" }, dependsOn: ["gate"] },
    { id: "late", tool: "lab:set", args: { key: "k", value: "late" }, dependsOn: ["edited"] },
  ]);

  test("changes a waiting task list", async () => {
    const { id } = await start(tasks);
    for (const command of [
      ["skip-task", id, "unwanted"],
      ["skip-layer", id, "2"],
      ["modify-args", id, "edited", '{"key": "k", "value": "new"}'],
      ["inject-task", id, '{"id": "extra", "code": "return 5", "dependsOn": ["gate"]}'],
      ["replan", id, "one more", "--tasks", '[{"id": "more", "code": "return 6"}]'],
      ["update-state", id, "--context", '{"owner": "ops"}', "--messages", '{"text": "hello"}'],
    ]) {
      expect(await cli.reprise(command)).toMatchObject({ code: 0, stderr: "" });
    }
    expect(await cli.json(["approve", id], asApprover)).toMatchObject({ result: { extra: 5, more: 6 } });
    expect(written()).toEqual(["gate", "new"]);
    expect(await cli.json(["show", id, "--state"])).toMatchObject({ context: { owner: "ops" } });
  });

  test("pauses, resumes and aborts, and says when a command comes too late", async () => {
    const { id } = await start(tasks);
    expect((await cli.reprise(["pause", id])).stdout).toContain(`$ reprise resume ${id}`);
    expect((await cli.json(["resume", id])).paused).toBeFalsy();
    expect(await cli.json(["abort", id, "--reason", "wrong day"])).toMatchObject({ status: "aborted" });
    expect((await cli.reprise(["skip-task", id, "late"])).code).toBe(1);
    expect(written()).toEqual([]);
  });
});
