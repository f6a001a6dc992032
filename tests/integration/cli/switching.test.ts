import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readDocument } from "@reprise/config";
import { describe, expect, it } from "vitest";
import { user } from "./user.ts";

const textOf = (file: string) => readFileSync(file, "utf8");

const CODEX = `# My settings
model = "o3"

[permissions]
deny = "not Reprise's key"

# The wiki
[mcp_servers.wiki]
command = "wiki" # pinned
args = ["--template", "\${name}"]
env_vars = ["TOKEN"]
enabled_tools = ["find", "edit"]
disabled_tools = ["edit"]
startup_timeout_sec = 2.5
tool_timeout_sec = 90

[mcp_servers.wiki.tools.find]
approval_mode = "prompt"

[mcp_servers."my crm"]
url = "https://crm.example/mcp"
bearer_token_env_var = "TOKEN"
http_headers = { X-Region = "eu" }
env_http_headers = { X-Key = "TOKEN" }

[mcp_servers.off]
command = "off"
enabled = false
`;

const SHARED = `{
    // For the whole team
    "mcpServers": {
        // Needs a key
        "needy": { "command": "\${UNSET}" }, // ask in chat
        // The files
        "files": { "command": "files" }
    }
}
`;

describe("init imports", () => {
  it("Codex's servers, and switches its file without losing a comment", async () => {
    const { write, reprise, config, env } = user();
    env.TOKEN = "secret";
    const file = write(`${env.HOME}/.codex/config.toml`, CODEX);

    await reprise("init", "codex", "--switch");

    expect(config().mcpServers).toEqual({
      wiki: expect.objectContaining({
        args: ["--template", "${name}"],
        env: { TOKEN: "secret" },
        enabledTools: ["find", "edit"],
        disabledTools: ["edit"],
        startTimeoutMs: 2500,
        timeoutMs: 90_000,
      }),
      "my crm": expect.objectContaining({
        headers: { Authorization: "Bearer secret", "X-Region": "eu", "X-Key": "secret" },
      }),
    });
    expect(config().permissions.wiki?.tools).toEqual({ find: { approvalMode: "hil" } });
    expect(textOf(config().file!)).not.toContain("secret");
    expect(textOf(file).match(/#.*/g)).toEqual(CODEX.match(/#.*/g));
    expect(readDocument(file).data).toHaveProperty("mcp_servers", {
      off: { command: "off", enabled: false },
      reprise: expect.objectContaining({ env_vars: expect.arrayContaining(["TOKEN", "HTTPS_PROXY"]) }),
    });
  });

  it("Gemini CLI's and Windsurf's, with what each has refused", async () => {
    const { write, reprise, config, env } = user();
    env.TOKEN = "secret";
    const crm = {
      httpUrl: "https://crm.example/mcp",
      headers: { Authorization: "Bearer $TOKEN" },
      timeout: 5000,
    };
    const db = { command: "db", includeTools: ["query"], excludeTools: ["drop"], trust: true };
    write(`${env.HOME}/.gemini/settings.json`, { mcpServers: { crm, db, excluded: db, Paused: db } });
    write(`${env.HOME}/.gemini/mcp-server-enablement.json`, { paused: { enabled: false } });
    write(".gemini/settings.json", { mcp: { excluded: ["excluded"] } });
    const mail = {
      serverUrl: "https://mail.example/mcp",
      headers: { Key: "${env:TOKEN}" },
      disabledTools: ["send"],
    };
    write(`${env.HOME}/.codeium/windsurf/mcp_config.json`, {
      mcpServers: { mail, off: { command: "x", disabled: true } },
    });

    await reprise("init");

    expect(config().mcpServers).toEqual({
      crm: expect.objectContaining({
        url: crm.httpUrl,
        headers: { Authorization: "Bearer secret" },
        timeoutMs: 5000,
      }),
      db: expect.objectContaining({ enabledTools: ["query"], disabledTools: ["drop"] }),
      mail: expect.objectContaining({ headers: { Key: "secret" }, disabledTools: ["send"] }),
    });
  });
});

describe("init --switch", () => {
  it("keeps a project's file shareable and in its own layout, and names what is still reachable", async () => {
    const { write, reprise, env } = user();
    env.PATH = dirname(write("bin/reprise", ""));
    const file = write(".mcp.json", SHARED);
    const usersFile = write(`${env.HOME}/.claude.json`, {
      mcpServers: { files: { command: "hidden until now" } },
    });

    const { stdout, stderr } = await reprise("init", ".mcp.json", "--switch");

    expect(textOf(file)).toBe(`{
    // For the whole team
    "mcpServers": {
        // Needs a key
        "needy": { "command": "\${UNSET}" }, // ask in chat
        // The files
        "reprise": {
            "command": "reprise",
            "args": [
                "mcp",
                "--config",
                "reprise.yaml"
            ]
        }
    }
}
`);
    expect(stdout).toContain(`around Reprise, through ${file}: needy.`);
    expect(stdout).toContain(`around Reprise, through ${usersFile}: files.`);
    expect(stderr).toBe("");
  });

  it("gives Claude Code this machine's entry apart, and warns of other clients, if reprise is not installed", async () => {
    const { write, reprise, env, cwd } = user();
    write(".mcp.json", SHARED);
    const cursor = write(".cursor/mcp.json", SHARED);
    const usersFile = write(`${env.HOME}/.claude.json`, {});

    const { stderr } = await reprise("init", "--switch");

    expect(JSON.parse(textOf(usersFile)).projects[cwd].mcpServers.reprise.command).toBe(process.execPath);
    expect(textOf(cursor)).toContain('"${workspaceFolder}/reprise.yaml"');
    expect(stderr.match(/The entry in .*not on the PATH/g)).toEqual([expect.stringContaining(cursor)]);
  });
});

describe("init --undo", () => {
  it("restores untouched files to the byte, and leaves nothing behind", async () => {
    const { write, reprise, env, cwd } = user();
    env.TOKEN = "secret";
    const files = [write(".mcp.json", SHARED), write(".codex/config.toml", CODEX)];
    await reprise("init", "--switch");

    await reprise("init", "--undo");

    expect(files.map(textOf)).toEqual([SHARED, CODEX]);
    expect(existsSync(join(cwd, ".mcp.json.before-reprise"))).toBe(false);
    expect((await reprise("init", "--undo")).stdout).toContain("No client has been switched");
  });

  it("keeps the edits that were made since", async () => {
    const { write, reprise, env } = user();
    env.TOKEN = "secret";
    const json = write(".mcp.json", { mcpServers: { a: { command: "a" }, b: { command: "b" } } });
    const toml = write(".codex/config.toml", CODEX);
    const before = readDocument(toml).data as object;
    await reprise("init", "--switch");
    const later = { b: { command: "newer" }, c: { command: "c" } };
    write(json, { mcpServers: { ...JSON.parse(textOf(json)).mcpServers, ...later } });
    write(toml, `later = true\n${textOf(toml)}`);

    const { stdout } = await reprise("init", "--undo");

    expect(readDocument(json).data).toEqual({ mcpServers: { a: { command: "a" }, ...later } });
    expect(readDocument(toml).data).toEqual({ ...before, later: true });
    expect(stdout).toContain('"b" was edited since');
  });
});
