import { readFileSync } from "node:fs";
import { loadConfig } from "@reprise/config";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { user } from "./user.ts";

const server = (command: string) => ({ command });
const servers = (...names: string[]) => Object.fromEntries(names.map((name) => [name, server(name)]));
const denied = { approvalMode: "deny" };

test("a refused server stays off, imported or read directly, wherever it was refused", async () => {
  const { write, reprise, config, cwd, env } = user();
  const mcpServers = { ...servers("a", "b", "c", "d", "e", "f", "kept"), needy: server("${UNSET}") };
  const file = write(".mcp.json", {
    mcpServers: { ...mcpServers, g: { url: "https://x.corp.example:8/mcp" } },
  });
  write(`${env.HOME}/.claude.json`, {
    mcpServers: servers("mine", "toggled"),
    projects: {
      [cwd]: { disabledMcpjsonServers: ["a", "needy", "mine"], disabledMcpServers: ["b", "toggled"] },
      "/other": { disabledMcpServers: ["kept"] },
    },
  });
  write(`${env.HOME}/.claude/settings.json`, { disabledMcpjsonServers: ["c"] });
  write(".claude/settings.json", {
    disabledMcpServers: ["d"],
    deniedMcpServers: [{ serverCommand: ["f"] }, { serverUrl: "https://*.corp.example/*" }],
  });
  write(".claude/settings.local.json", { disabledMcpjsonServers: ["e"] });
  write(".cursor/mcp.json", { mcpServers: servers("a") });

  expect(Object.keys(loadConfig({ file, cwd, env }).mcpServers)).toEqual(["kept"]);
  expect(Object.keys(loadConfig({ file: `${env.HOME}/.claude.json`, cwd, env }).mcpServers)).toEqual([
    "mine",
  ]);
  const { stdout } = await reprise("init", "cursor", "claude-code", "--switch");

  expect(Object.keys(config().mcpServers)).toEqual(["kept", "mine"]);
  expect(stdout).toMatch(
    /e +added, disabled: It is refused by disabledMcpjsonServers in .*settings.local.json/,
  );
  expect(Object.keys(parse(readFileSync(file, "utf8")).mcpServers).join()).toBe(
    "a,b,c,d,e,f,needy,g,reprise",
  );
});

test("init takes local over project over user, and a switch uncovers none of the others", async () => {
  const { write, reprise, config, cwd, env } = user();
  const all = (command: string, ...names: string[]) =>
    Object.fromEntries(names.map((name) => [name, server(command)]));
  write(".mcp.json", { mcpServers: all("project", "a", "b", "d") });
  const state = write(`${env.HOME}/.claude.json`, {
    mcpServers: all("user", "a", "b", "c", "d"),
    projects: { [cwd]: { mcpServers: all("local", "a", "c"), disabledMcpjsonServers: ["d"] } },
  });

  await reprise("init", "--switch");

  expect(config().mcpServers).toMatchObject({
    ...all("local", "a", "c"),
    ...all("project", "b"),
    ...all("user", "d"),
  });
  const after = parse(readFileSync(state, "utf8"));
  expect(Object.keys(after.projects[cwd].mcpServers)).toEqual(["a", "c"]);
  expect(Object.keys(after.mcpServers)).toEqual(["a", "b", "c", "reprise"]);
});

test("deny and ask rules are carried over, and allow rules are not", async () => {
  const { write, reprise, config, env } = user();
  write(".mcp.json", { mcpServers: servers("db", "my crm.v2", "mail", "std", "wild") });
  write(`${env.HOME}/.claude/settings.json`, { permissions: { deny: ["mcp__db__drop", "mcp__std"] } });
  write(".claude/settings.local.json", {
    permissions: {
      allow: ["mcp__db", "mcp__db__drop"],
      deny: ["Bash(rm *)", "mcp__my_crm_v2__*", "mcp__wild__delete_*"],
      ask: ["mcp__db__drop", "mcp__db__query", "mcp__mail", "mcp__my_crm_v2__find"],
    },
  });
  write(".cursor/mcp.json", {
    mcpServers: { ...servers("git"), mail: { command: "mail", disabledTools: ["purge"] } },
  });
  write(".cursor/cli.json", { permissions: { deny: ["Mcp(git:push)"] } });

  const { stdout } = await reprise("init");

  expect(config().permissions).toEqual({
    db: { approvalMode: "writes", tools: { drop: denied, query: { approvalMode: "hil" } } },
    "my crm.v2": { ...denied, tools: {} },
    mail: { approvalMode: "hil", tools: {} },
    "std-server": { ...denied, tools: {} },
    wild: { approvalMode: "writes", tools: {} },
    git: { approvalMode: "writes", tools: { push: denied } },
  });
  expect(config().mcpServers.mail?.disabledTools).toEqual(["purge"]);
  expect(config().mcpServers).not.toHaveProperty("wild");
  expect(stdout).toContain("The client denies mcp__wild__delete_*.");
});

test("rules tighten the policy that is already there, in whichever file, and never make one that vouches", async () => {
  const { write, reprise, config, cwd, env } = user();
  const mcpServers = servers("db", "mail", "bare");
  const file = write(".mcp.json", { mcpServers });
  write(".claude/settings.json", { permissions: { deny: ["mcp__*__drop"] } });
  write("reprise.json", { mcpServers });
  const beside = write(
    "mcp-permissions.yaml",
    "db: &both { approvalMode: auto, tools: { list: { effect: read } } } # mine\nmail: *both\n",
  );
  const policy = { approvalMode: "auto", tools: { list: { effect: "read" }, drop: denied } };

  const direct = loadConfig({ file, cwd, env });
  await reprise("init");
  const again = await reprise("init");

  for (const { permissions, mcpServers } of [direct, config()]) {
    expect(permissions).toEqual({ db: policy, mail: policy });
    expect(mcpServers.bare?.disabledTools).toEqual(["drop"]);
  }
  expect(readFileSync(beside, "utf8")).toContain("# mine");
  expect(again.stdout).not.toMatch(/carried over|left out/);
});

test("nothing is imported from a client whose settings cannot be read", async () => {
  const { write, reprise, config } = user();
  write(".mcp.json", { mcpServers: servers("db") });
  write(".claude/settings.json", { permissions: { deny: "mcp__db" } });

  expect((await reprise("init")).stderr).toMatch(/Skipped .*settings.json:1: permissions.deny/);
  expect(config().mcpServers).toEqual({});
});

test("a server whose variable is in its own env, or that pins its scopes, is imported enabled", async () => {
  const { write, reprise, config } = user();
  const remote = { command: "npx", args: ["--header", "X-Key:${KEY}"], env: { KEY: "its-own" } };
  write(".mcp.json", {
    mcpServers: { remote, crm: { url: "https://crm.example", oauth: { scopes: "r w" } } },
  });

  await reprise("init");

  expect(config().mcpServers).toMatchObject({
    remote: { args: ["--header", "X-Key:its-own"] },
    crm: { oauth: { scope: "r w" } },
  });
});
