import { existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { freePort, Lab, until } from "@reprise/testing";
import { parse } from "jsonc-parser";
import { describe, expect, it } from "vitest";
import { AuthorizationServer } from "../../../services/executor/src/tools/fixtures/authorization-server.ts";
import { MockServer } from "../../../services/executor/src/tools/fixtures/mock-server.ts";
import { user } from "./user.ts";

describe("reprise init", () => {
  it("imports every client's servers under a safe policy, and leaves the clients alone", async () => {
    const { write, reprise, config, desktop, cwd, env } = user();
    env.TOKEN = "from-the-environment";
    write(desktop, {
      mcpServers: {
        files: { command: "npx", env: { API_KEY: "spelled-out" } },
        self: { command: "reprise", args: ["mcp"] },
      },
    });
    write(".mcp.json", {
      mcpServers: { crm: { url: "https://crm.example", headers: { Authorization: "Bearer ${TOKEN}" } } },
    });
    write(".cursor/mcp.json", "{ broken");
    const before = readFileSync(desktop, "utf8");

    const { code, stdout, stderr } = await reprise("init");

    expect(code).toBe(0);
    expect(Object.keys(config().mcpServers)).toEqual(["crm", "files"]);
    expect(config().permissions).toEqual({
      crm: { approvalMode: "writes", tools: {} },
      files: { approvalMode: "writes", tools: {} },
    });
    expect(readFileSync(join(cwd, "reprise.yaml"), "utf8")).toContain("Bearer ${TOKEN}");
    expect(statSync(join(cwd, "reprise.yaml")).mode & 0o077).toBe(0);
    expect(stdout).toContain("It holds secrets of files:");
    expect(stderr).toContain("Skipped");
    expect(readFileSync(desktop, "utf8")).toBe(before);
  });

  it("keeps relative paths true when the file is another project's", async () => {
    const { write, reprise, config, cwd } = user();
    const servers = {
      a: { command: "node", args: ["./server.js", "${workspaceFolder}/data", "${input:region}"] },
      std: { command: "x" },
    };
    write("other/.vscode/mcp.json", { inputs: [{ id: "region", default: "eu" }], servers });

    await reprise("init", "other/.vscode/mcp.json");

    expect(config().mcpServers).toMatchObject({
      a: { cwd: join(cwd, "other"), args: ["./server.js", join(cwd, "other/data"), "eu"] },
      "std-server": { cwd },
    });
  });

  it("switches a client, keeping a backup and every server that Reprise will not serve", async () => {
    const { write, reprise, cwd, config } = user();
    write(
      "reprise.yaml",
      "# mine\nmcpServers:\n  taken: { command: other }\npermissions:\n  moved: { approvalMode: deny }\n",
    );
    const text =
      '{\r\n  // note\r\n  "servers": {\r\n    "needy": { "command": "${UNSET}" },\r\n    "taken": { "command": "x" },\r\n    "moved": { "command": "x" },\r\n  },\r\n}';
    const bytes = Buffer.from(`\uFEFF${text}`, "utf16le");
    const link = join(cwd, "mcp.json");
    symlinkSync(write("dotfiles/mcp.json", bytes), link);

    const first = JSON.parse((await reprise("init", "mcp.json", "--switch", "--json")).stdout);
    const again = JSON.parse((await reprise("init", "mcp.json", "--switch", "--json")).stdout);

    expect(first.servers).toMatchObject([
      { outcome: "added_disabled", problem: expect.stringContaining("UNSET") },
      { outcome: "conflict" },
      { outcome: "added" },
    ]);
    expect(readFileSync(first.switched[0].backup).equals(bytes)).toBe(true);
    const after = readFileSync(link, "utf8");
    expect(after).toContain("// note\r\n");
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    expect(Object.keys(parse(after).servers)).toEqual(["needy", "taken", "reprise"]);
    expect(parse(after).servers.reprise.args.slice(1)).toEqual(["mcp", "--config", config().file]);
    expect(again.switched).toEqual([]);
    expect(Object.keys(config().mcpServers)).toEqual(["taken", "moved"]);
    expect(config().permissions.moved?.approvalMode).toBe("deny");
    expect(readFileSync(config().file!, "utf8")).toContain("# mine");
  });

  it.each([
    ["y\n", ["reprise"]],
    ["\n", ["a"]],
  ])("asks at a terminal, and heeds %j", async (typed, names) => {
    const { write, start } = user();
    const file = write(".mcp.json", { mcpServers: { a: { command: "x" } } });

    const init = start(["init", "claude-code"], { terminal: true });
    await init.reply("[y/N]", typed);
    await init.ended;

    expect(Object.keys(JSON.parse(readFileSync(file, "utf8")).mcpServers)).toEqual(names);
  });

  it("warns that a switched client needs the variables that the file names", async () => {
    const { write, reprise, env } = user();
    env.TOKEN = "from-the-environment";
    write(".mcp.json", { mcpServers: { a: { command: "x", env: { KEY: "${TOKEN}" } } } });

    expect((await reprise("init", "--switch")).stderr).toMatch(/desktop client[^]*TOKEN is not set/);
  });

  it("writes an empty configuration when there is no client, and nothing after a mistake", async () => {
    const { reprise, cwd, config } = user();

    for (const args of [["cursor"], ["emacs"], ["--config", ".mcp.json"]])
      expect((await reprise("init", ...args)).code).toBe(2);
    expect(readdirSync(cwd)).toEqual([]);
    expect((await reprise("init")).stdout).toContain("No client's servers were found");
    expect(existsSync(config().file!)).toBe(true);
  });
});

describe("reprise doctor", () => {
  it("checks each server and its policy, calls no tool, and says what to do", async () => {
    const { write, reprise } = user();
    await using lab = await new Lab().listen();
    const mcpServers = {
      lab: { url: lab.url },
      open: { url: lab.url },
      gone: { url: `http://127.0.0.1:${await freePort()}` },
      missing: { command: "no-such-command" },
    };
    write("reprise.json", {
      mcpServers,
      permissions: { lab: { approvalMode: "writes", tools: { delet: { approvalMode: "deny" } } } },
    });

    const { code, stdout } = await reprise("doctor");

    expect(code).toBe(1);
    expect(stdout).toMatch(/ok +runtime .*the sandbox starts/);
    expect(stdout).toMatch(/ok +server lab +13 tools \(http, 2025-11-25\)/);
    expect(stdout).toMatch(/warning +server lab .*"delet"/);
    expect(stdout).toMatch(/warning +server open +Every call will wait/);
    expect(stdout).toMatch(/failed +server gone .*cannot be reached.*\n +Check its url/);
    expect(stdout).toMatch(/failed +server missing .*not found.*\n +Install it/);
    expect(lab.calls).toEqual([]);
  });

  it("reports a bad file and an unreachable database, without the password", async () => {
    const { write, reprise, env } = user();
    env.REPRISE_DATABASE_URL = `postgres://ana:hunter2@127.0.0.1:${await freePort()}/db`;
    write("reprise.yaml", "mcpServer: {}");

    const { stdout } = await reprise("doctor", "--json");

    expect(
      JSON.parse(stdout).findings.filter(({ status }: { status: string }) => status === "failed"),
    ).toMatchObject([
      { subject: "database" },
      { subject: "configuration", detail: expect.stringContaining("reprise.yaml:1") },
    ]);
    expect(stdout).not.toContain("hunter2");
  });
});

describe("reprise login", () => {
  it("signs in through the printed address, and forgets on request", async () => {
    const { write, reprise, start } = user();
    const mock = await MockServer.start();
    const issuer = new AuthorizationServer(mock);
    write("reprise.json", {
      mcpServers: { crm: { url: mock.url }, local: { command: "x", disabled: true } },
      permissions: { crm: {} },
    });

    const login = start(["login", "crm"]);
    const [address] = await until(() => /http\S+/.exec(login.stderr));
    const callback = new URL(address).searchParams.get("redirect_uri");
    expect((await fetch(`${callback}?code=forged&state=guess`)).status).toBe(404);

    expect(await (await fetch(address)).text()).toContain("You are signed in");
    expect(await login.ended).toMatchObject({ code: 0, stdout: "Signed in to crm.\n" });
    await reprise("stop");
    expect(await reprise("doctor")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/ok +server crm +1 tool /),
    });
    expect(issuer.grants).toEqual(["authorization_code"]);
    await reprise("login", "crm", "--forget");
    await reprise("stop");
    const { stdout } = await reprise("doctor", "--config", "reprise.json");
    expect(stdout).toContain("reprise login crm --config reprise.json");
    expect(await reprise("login", "crn")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Nearest: crm"),
    });
  });
});
