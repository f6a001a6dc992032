import { until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { CliRun, serveInProcess } from "../../support/cli.ts";
import { Project } from "../../support/product.ts";
import { shared, sharedLab } from "../../support/shared.ts";
import { labConfig } from "../../support/system.ts";

const lab = await sharedLab();
const project = shared(new Project(labConfig(lab)));
const cli = shared(await serveInProcess(project));

const { printed } = cli;
const run = (stdin: string, ...flags: string[]) => cli.reprise(["run", "-", ...flags], { stdin });

describe("run", () => {
  test("prints the result on stdout, and progress on stderr", async () => {
    const code = `console.log("looking"); return (await mcp.lab.getUser({ id: args.id })).name;`;
    const { code: exitCode, stdout, stderr } = await run(code, "--args", '{"id": 3}');
    expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: '"陈"\n' });
    expect(stderr).toMatch(/^│ looking\n✓ lab:get-user \{"id":3\}.*\nRun \S+ completed after/);
  });

  test("takes a large number that is written as a float, in JSON and in YAML", async () => {
    project.write("mole.yaml", "n: [6.02e23, -1.0E+20]");
    for (const args of ['{"n": [6.02e23, -1e20]}', "@mole.yaml"]) {
      expect(JSON.parse((await run("args.n", "--args", args)).stdout)).toEqual([6.02e23, -1e20]);
    }
  });

  test("with --dry-run lists the writes and the error behind them, and sends none", async () => {
    const { code, stdout } = await run(`await mcp.gated.set({ key: "k", value: 1 });\nnull.x;`, "--dry-run");
    expect([code, lab.writes]).toEqual([1, []]);
    expect(stdout).toMatch(/1\. gated:set {2}line 1 {2}needs approval\n {2}key: "k"[^]*TypeError.*line 2/);
  });

  test("ends with what it changed, which show lists and runs finds", async () => {
    const { stderr } = await run(`await mcp.lab.set({ key: "notes/a.md" });
compensate({ tool: "lab:reject", args: { key: "notes/a.md", message: "locked" } });
throw new Error("no");`);
    expect(stderr).toMatch(/Writes: 1 made\. Undos: 1 failed\.[^]*work still stands/);
    expect((await cli.reprise(["show", "last"])).stdout).toMatch(
      /Writes.*\n +made +lab:set +notes\/a\.md +allowed by policy\nUndos.*\n +failed +lab:reject .*locked/,
    );
    const { stdout } = await cli.reprise(["runs", "--search", "a.md lab:set"]);
    expect(stdout).toMatch(/^RUN +STATUS +WRITES.*\n\w+ +failed +1 .*\n$/);
  });

  test("says nothing else when quiet", async () => {
    expect(await run("console.log(1); return 2", "-q")).toEqual({ code: 0, stdout: "2\n", stderr: "" });
  });

  test("exits 1 for a failure, and points at the line", async () => {
    const { code, stdout, stderr } = await run("const a = 1;\nconst = ;");
    expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
    expect(stderr).toMatch(/SyntaxError: .*\(line 2, column \d+\)\n {2}2 │ const = ;\n +\^/);
  });

  test("exits 3 when it is left waiting, and says how to go on", async () => {
    const { code, stdout, stderr } = await run(`await mcp.gated.set({ key: "k", value: "a\\nb" })`, "--json");
    const { id, pending } = JSON.parse(stdout);
    expect(code).toBe(3);
    expect(stderr).toContain(`gated:set  line 1\n    key: "k"\n    value:\n      │ a\n      │ b\n`);
    expect(stderr).toContain(`$ reprise approve ${id} ${pending[0].id}`);
    expect(lab.writes).toEqual([]);
  });

  test.each([
    [["run"], "Give a file"],
    [["run", "absent.ts"], "Cannot read absent.ts: there is no such file."],
    [["run", "."], "it is a folder"],
    [["run", "-", "--args", "{id: 1}"], "--args is not JSON"],
    [["run", "-", "--args", '{"n": 1e999}'], '"n" is too large for a number'],
    [["run", "-", "--fusion", "most"], "none, sequential, full"],
    [["run", "-", "--cpu-ms", "1e3"], "Give a whole number"],
    [["serve", "--only", "executer"], "The services are"],
    [["serve", "--host", ""], "Give an address"],
    [["rnu"], "Did you mean run?"],
  ])("exits 2 for %j", async (args, message) => {
    const { code, stdout, stderr } = await cli.reprise(args, { stdin: "return 1" });
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).toContain(message);
  });

  const program = "// Grüße\nreturn `é\n${args.n}`;\n";
  test.each([
    ["a byte-order mark", Buffer.from(`\ufeff${program}`)],
    ["CRLF", Buffer.from(program.replaceAll("\n", "\r\n"))],
    ["UTF-16", Buffer.from(`\ufeff${program}`, "utf16le")],
    ["big-endian UTF-16", Buffer.from(`\ufeff${program}`, "utf16le").swap16()],
  ])("reads files saved with %s", async (_name, bytes) => {
    project.write("saved.ts", bytes);
    project.write("args.yaml", Buffer.from("\ufeffn: 7\r\n", "utf16le"));
    expect((await cli.reprise(["run", "saved.ts", "--args", "@args.yaml"])).stdout).toBe('"é\\n7"\n');
  });

  const yaml = "# two steps\n- id: a\n  tool: lab:echo\n  args: { value: 2 }\n- id: b\n  code: return 3\n";
  const json = `[{ "id": "a", "tool": "lab:echo", "args": { "value": 2 } }, { "id": "b", "code": "return 3" },]`;
  test.each([
    ["tasks.yaml", yaml],
    ["tasks.json", `// two steps\n{ "tasks": ${json} }`],
    ["fenced.yaml", `\`\`\`yaml\n${yaml}\`\`\`\n`],
    ["-", `\`\`\`json\n${json}\n\`\`\``],
    ["-", yaml],
    ["-", json],
  ])("takes a task list from %s", async (file, text) => {
    if (file !== "-") project.write(file, text);
    const { stdout } = await cli.reprise(["run", file], { stdin: text });
    expect(JSON.parse(stdout)).toEqual({ a: { value: 2 }, b: 3 });
  });

  test("takes an array literal of other things as a program", async () => {
    expect((await run(`[{ "id": 1 }].length`)).stdout).toBe("1\n");
  });

  test("names the place of a slip in a task list", async () => {
    project.write("slip.json", `[\n  { "id": "a" "tool": "lab:users" }\n]`);
    expect((await cli.reprise(["run", "slip.json"])).stderr).toBe(
      "error: slip.json, line 2, column 15: comma expected.\n",
    );
  });

  test("passes options on", async () => {
    const { code, stderr } = await run(`await mcp.lab.set({ key: "k" })`, "--permission-set", "readonly");
    expect({ code, writes: lab.writes }).toEqual({ code: 1, writes: [] });
    expect(stderr).toContain("PermissionError");
  });

  test("gives the same run for the same idempotency key", async () => {
    const again = () => run(`return mcp.lab.append({ key: "k", value: 1 })`, "--idempotency-key", "clé");
    expect((await again()).stdout).toBe((await again()).stdout);
    expect(lab.writes).toHaveLength(1);
  });

  test("lets no control sequence from a program reach the terminal", async () => {
    const code = `const bad = "\\x1b[2J\\x9b1m\\r\\u202e"; console.log(bad); await mcp.lab.echo({ value: bad });`;
    const returned = await run(`${code} return bad;`);
    const thrown = await run(`${code} throw new Error(bad);`, "--intent", "\u001b[2J");
    const shown = [returned, thrown, await cli.reprise(["show", "last"]), await cli.reprise(["runs"])];
    for (const { stdout, stderr } of shown) expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);
    expect(JSON.parse(returned.stdout)).toBe("\u001b[2J\u009b1m\r\u202e");
  });

  test("aborts its run on Ctrl-C", async () => {
    const stdin = `console.log("asleep"); await new Promise((wake) => setTimeout(wake, 3_600_000));`;
    const command = new CliRun(project, ["run", "-"], { stdin });
    await command.see("asleep");
    command.signal("SIGINT");
    expect(await command.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("aborted") });
  });

  test("can be left, and watched later", async () => {
    const release = lab.hold("users");
    const id = (await run("return (await mcp.lab.users()).length", "--detach")).stdout.trim();
    await until(() => lab.calls.length > 0);
    const watching = cli.reprise(["watch", id]);
    release();
    expect(await watching).toMatchObject({ code: 0, stdout: "4\n" });
  });
});

describe("plan", () => {
  const stdin = `const users = await mcp.lab.users();
    const names = users.filter((user) => user.age > 30).map((user) => user.name);
    await mcp.gated.set({ key: "names", value: names });
    return mcp.lab.get({ key: "names" });`;

  test("shows both levels, and what will need approval, without calling anything", async () => {
    const { stdout } = await cli.reprise(["plan", "-"], { stdin });
    expect(stdout).toMatch(/Logical DAG[^]*code:filter[^]*Physical plan[^]*layer 0/);
    expect(stdout).toContain("Will need approval\n  gated:set  line 3\n");
    expect(lab.calls).toEqual([]);
  });

  test("prints JSON or Mermaid", async () => {
    expect(await cli.json(["plan", "-"], { stdin })).toHaveProperty("physical.layers");
    expect((await cli.reprise(["plan", "-", "--mermaid"], { stdin })).stdout).toMatch(/^flowchart LR\n/);
  });

  test("exits 1 for a program that cannot run", async () => {
    const { code, stderr } = await cli.reprise(["plan", "-"], { stdin: "await mcp.lab.usres()" });
    expect(code).toBe(1);
    expect(stderr).toContain("users");
  });
});

describe("looking back", () => {
  test("lists and shows runs", async () => {
    const { stdout } = await run(
      `return (await mcp.lab.users()).length`,
      "--intent",
      "count staff",
      "--json",
    );
    const { id } = JSON.parse(stdout);
    expect(await printed("runs", "--limit", "1")).toMatch(
      new RegExp(`^RUN .*\n${id} +completed .* count staff\n$`),
    );
    expect(await printed("show", id.slice(0, -2))).toContain("Intent\n  count staff\nResult\n  4\n");
    expect(await printed("show", id, "--events")).toMatch(/^0 .*run\.submitted[^]*run\.ended/);
    expect(await printed("show", id, "--trace")).toMatch(/Executed path\n {2}lab:users/);
    expect(await printed("show", id, "--plan")).toMatch(/^Version 1\nLogical DAG/);
    expect(await cli.reprise(["show", "no-such-run"])).toMatchObject({ code: 1, stdout: "" });
  });

  test("replays a run, and its export, with no call", async () => {
    await run(`return mcp.lab.append({ key: "k", value: "honest" })`);
    expect((await cli.reprise(["export", "last", "-o", "run.jsonl"])).code).toBe(0);
    for (const target of ["last", "run.jsonl"]) {
      expect(await cli.json(["replay", target])).toMatchObject({ matches: true, result: { length: 1 } });
    }
    expect((await cli.reprise(["replay", "last", "--until", "3"])).stdout).toContain("State");
    expect(lab.calls).toHaveLength(1);
  });

  test("fails the replay of an export that was altered or cut short", async () => {
    await run(`return mcp.lab.echo({ value: "honest" })`);
    const { stdout: exported } = await cli.reprise(["export", "last"]);
    const replay = (stdin: string | Buffer) => cli.reprise(["replay", "-"], { stdin });
    expect((await replay(Buffer.from(`\ufeff${exported.replaceAll("\n", "\r\n")}`, "utf16le"))).code).toBe(0);
    expect(await replay(exported.replaceAll("honest", "forged"))).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("differs"),
    });
    expect((await replay(exported.trimEnd().replace(/.*$/, ""))).stderr).toContain("cut short");
  });
});

test("tenants and keys are administered, and a key reaches the gateway through REPRISE_URL", async () => {
  expect((await cli.reprise(["tenants", "create", "acme"])).code).toBe(0);
  expect((await cli.reprise(["tenants"])).stdout).toContain("acme\n");
  const { id, key } = await cli.json(["keys", "create", "--tenant", "acme", "--days", "2"]);
  const env = { REPRISE_URL: cli.url, REPRISE_KEY: key };
  expect((await cli.reprise(["runs"], { env })).stdout).toBe("There are no runs yet.\n");
  expect((await cli.reprise(["run", "-"], { env, stdin: "6 * 7" })).stdout).toBe("42\n");
  await cli.reprise(["keys", "revoke", id, "--tenant", "acme"]);
  expect((await cli.reprise(["keys", "--tenant", "acme"])).stdout).toMatch(/agent .* revoked/);
  expect((await cli.reprise(["runs"], { env })).code).toBe(1);
  expect((await cli.reprise(["runs"], { env: { REPRISE_URL: cli.url } })).code).toBe(2);
});
