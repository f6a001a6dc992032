import type { ChatReply } from "@reprise/contracts";
import { calling } from "@reprise/testing";
import { expect, test } from "vitest";
import { type CliOptions, CliRun, remoteCli } from "../../support/cli.ts";
import { chatSystem } from "./setup.ts";

const CTRL_D = "\u0004";
const GATED = calling("gated__append", { key: "k", value: 1 });

const { client, a, written } = await chatSystem({
  config: () => ({ chat: { routing: { default: ["a"] } } }),
});
const { project } = remoteCli(client);

const start = (args: string[], options?: CliOptions) => new CliRun(project, ["chat", ...args], options);
const chat = (args: string[], options?: CliOptions) => start(args, options).ended;

test("prints the answer alone on stdout, made harmless, and the progress on stderr", async () => {
  a.script(calling("lab__echo"), calling("lab__echo"), "Found.", "Drafted.", "Two\nlines\u001b[2J");
  const { code, stdout, stderr } = await chat(["Why", "so?"]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: "Two\nlines\\u001b[2J\n" });
  expect(stderr).toMatch(
    /reflexive: "why"[^]*research[^]*lab:echo[^]*repeated a call[^]*review[^]*a \(model-a\), 4 turns/,
  );
});

test("takes standard input, gives JSON, and goes on with, lists and deletes a conversation", async () => {
  a.script("First.", "Second.");
  const { conversation } = JSON.parse(
    (await chat(["--json"], { stdin: "From a pipe\n" })).stdout,
  ) as ChatReply;
  expect(await chat(["-q", "--conversation", conversation, "More"])).toEqual({
    code: 0,
    stdout: "Second.\n",
    stderr: "",
  });
  expect((await chat(["--show", conversation])).stdout).toBe("> From a pipe\nFirst.\n\n> More\nSecond.\n\n");
  expect((await chat(["--list"])).stdout).toContain(`${conversation}  completed`);
  await chat(["--delete", conversation]);
  expect((await chat(["--list"])).stdout).not.toContain(conversation);
});

test("exits with 1 when no model answers, and 2 with no message", async () => {
  expect(await chat(["Hi"])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("a: It answered 500"),
  });
  expect((await chat([], { stdin: " " })).code).toBe(2);
  expect((await chat(["--list", "Hi"])).code).toBe(2);
});

test("with no terminal it leaves a decision open, says how to go on, and shows an edit", async () => {
  a.script(GATED, "Appended.");
  const { code, stdout, stderr } = await chat(["--json", "Add one"]);
  const {
    conversation,
    pending: [decision],
  } = JSON.parse(stdout) as ChatReply;
  expect(code).toBe(3);
  expect(stderr).toContain(`reprise approve ${decision?.run} ${decision?.id}`);
  await client.decide(decision?.run ?? "", decision?.id ?? "", {
    action: "approve",
    args: [{ key: "k", value: 2 }],
  });
  const edit = "A person edited the call to gated:append before approving it: value is 2 instead of 1.";
  expect(await chat(["--show", conversation])).toMatchObject({
    code: 0,
    stdout: `> Add one\n${edit}\nAppended.\n\n`,
  });
});

test("at a terminal it holds a conversation, asks in place, and takes a paste as one message", async () => {
  a.script(GATED, "Appended.", "Read.");
  const terminal = start([], { terminal: true });
  await terminal.reply("> ", "Add one\r");
  await terminal.reply("Send?", "y\r");
  await terminal.see("conversation ");
  await terminal.reply("> ", "One line\rand another\r");
  await terminal.see("conversation ");
  await terminal.reply("> ", CTRL_D);
  expect(await terminal.ended).toMatchObject({ code: 0, stdout: "Appended.\nRead.\n" });
  expect(written()).toEqual([1]);
  expect(a.requests[2]?.messages.slice(1).map(({ content }) => content)).toEqual([
    "Add one",
    "Appended.",
    "One line\nand another",
  ]);
});

test("at a terminal it shows all that a program would send, and takes one answer", async () => {
  const code = `for (const value of [1, 2, 3]) await mcp.gated.append({ key: "k", value });`;
  a.script(calling("execute", { code }), "Appended.");
  const terminal = start(["Add three"], { terminal: true });
  await terminal.reply("[a]ll 3", "a\r");
  expect([(await terminal.ended).stdout, written()]).toEqual(["Appended.\n", [1, 2, 3]]);
});
