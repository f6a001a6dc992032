import { join } from "node:path";
import { beforeEach, describe, expect, it } from "vitest";
import { loadConfig, parseConfig } from "../index.ts";
import { cwd, errorOf, load, makeFolder, write } from "./fixtures/config-folder.ts";

beforeEach(makeFolder);

describe("finding the file", () => {
  it("has no servers without one, and takes reprise.yaml when it is there", () => {
    expect(loadConfig({ cwd, env: {} })).toEqual(parseConfig({}));
    write("reprise.yaml", "# nothing yet\nmcpServers:\npermissions:\nlimits:\n");
    expect(loadConfig({ cwd, env: {} })).toEqual({ ...parseConfig({}), file: join(cwd, "reprise.yaml") });
  });

  it("refuses a named file that cannot be read", () => {
    expect(errorOf(() => loadConfig({ file: "none.yaml", cwd, env: {} }))).toBe(
      "none.yaml: There is no such file.",
    );
    expect(errorOf(() => loadConfig({ file: ".", cwd, env: {} }))).toContain("a folder");
  });
});

describe("clients' dialects", () => {
  it("reads Claude Desktop's, without its disabled servers or Reprise itself", () => {
    const { mcpServers } = load("claude_desktop_config.json", {
      globalShortcut: "",
      someNewSetting: 1,
      mcpServers: {
        "my files": {
          command: "npx",
          args: ["-y", "~/notes", 8080],
          env: { DEBUG: true, GONE: null },
          autoApprove: ["x"],
        },
        off: { command: "${UNSET}", disabled: true },
        gateway: { command: "npx", args: ["-y", "reprise@1", "mcp"] },
      },
    });

    expect(mcpServers).toEqual({
      "my files": expect.objectContaining({
        transport: "stdio",
        args: ["-y", "/home/ana/notes", "8080"],
        env: { DEBUG: "true" },
        cwd,
        concurrency: 32,
      }),
    });
  });

  it("reads Claude Code's variables, and this project's servers in the user's file", () => {
    const crm = {
      type: "sse",
      url: "${BASE:-https://crm.example}/sse",
      headers: { Authorization: "Bearer\u00a0${TOKEN}" },
    };
    const projects = { [cwd]: { mcpServers: { crm } }, "/other": { mcpServers: { no: {} } } };

    const { mcpServers } = load(
      "home/.claude.json",
      { numStartups: 3, mcpServers: { crm: { command: "old" } }, projects },
      { TOKEN: "abcdef\n", BASE: "" },
    );

    expect(mcpServers).toEqual({
      crm: expect.objectContaining({
        transport: "sse",
        url: "https://crm.example/sse",
        headers: { Authorization: "Bearer abcdef" },
      }),
    });
  });

  it("reads Cursor's", () => {
    const { mcpServers } = load(
      ".cursor/mcp.json",
      {
        mcpServers: {
          a: { command: "x", args: ["${workspaceFolder}${/}src", "${userHome}", "${env:A}", "$${A}"] },
          b: { url: "https://b.example", auth: { CLIENT_ID: "id", scopes: ["r", "w"] } },
        },
      },
      { A: "${NOT_AGAIN}" },
    );

    expect(mcpServers.a).toMatchObject({
      cwd,
      args: [join(cwd, "src"), "/home/ana", "${NOT_AGAIN}", "${A}"],
    });
    expect(mcpServers.b).toMatchObject({
      oauth: { grant: "authorization_code", clientId: "id", scope: "r w" },
    });
  });

  it("reads VS Code's, with comments, inputs and an envFile", () => {
    write(".env", "\uFEFFFROM_FILE='a b'\r\nBOTH=file\r\n");
    const text = `{ // mine
      "inputs": [{ "id": "api-key", "password": true }, { "id": "region", "default": "eu" },],
      "servers": { /* one */ "a": { "type": "stdio", "command": "x", "cwd": "sub", "envFile": "\${workspaceFolder}/.env",
        "env": { "BOTH": "\${input:api-key}", "REGION": "\${input:region}" }, }, },
    }`;

    expect(
      load(".vscode/mcp.json", text, { REPRISE_INPUT_API_KEY: "opensesame" }).mcpServers.a,
    ).toMatchObject({
      cwd: join(cwd, "sub"),
      env: { FROM_FILE: "a b", BOTH: "opensesame", REGION: "eu" },
      secrets: ["opensesame"],
    });
  });

  it("keeps YAML's arguments as they were written, and follows anchors", () => {
    const text =
      "x-base: &base { command: x, timeoutMs: 5 }\nmcpServers:\n  a: { <<: *base, args: [007, 1.10, no, ~, 0x1F], env: { PORT: 0080 } }";

    expect(load("reprise.yaml", text).mcpServers.a).toMatchObject({
      timeoutMs: 5,
      args: ["007", "1.10", "no", "/home/ana", "0x1F"],
      env: { PORT: "0080" },
    });
  });

  it("knows which values are secret, and moves a password out of the address", () => {
    const { a, b } = parseConfig({
      mcpServers: {
        a: {
          command: "x",
          args: [
            "--api-key",
            "from-flag",
            "--token=joined",
            "--port",
            "80",
            "postgres://ana:in-address@db/x",
          ],
          env: { MODE: "production", DB_PASSWORD: "named" },
        },
        b: { url: "https://ana:p%40ss@b.example/mcp?key=in-query&page=2" },
      },
    }).mcpServers;

    expect(a?.secrets).toEqual(expect.arrayContaining(["from-flag", "in-address", "joined", "named"]));
    expect(a?.secrets).not.toContain("production");
    expect(b).toMatchObject({
      url: "https://b.example/mcp?key=in-query&page=2",
      headers: { Authorization: `Basic ${btoa("ana:p@ss")}` },
    });
    expect(b?.secrets).toEqual(expect.arrayContaining([btoa("ana:p@ss"), "in-query"]));
  });
});

describe("errors", () => {
  it.each([
    ["mcpServer: {}", 'r.yaml:1: mcpServer: Unknown key. Did you mean "mcpServers"?'],
    [
      "mcpServers:\n  a b:\n    comand: x",
      'r.yaml:3: mcpServers["a b"].comand: Unknown key. Did you mean "command"?',
    ],
    ["limits:\n  cpuMs: 1\n  cpu_ms: 2", 'r.yaml:3: limits.cpu_ms: Unknown key. Did you mean "cpuMs"?'],
    [
      "mcpServers:\n  a:\n    command: x\n    args:\n      - ok\n      - ${NOPE}",
      "r.yaml:6: mcpServers.a.args[1]: The environment variable NOPE is not set.",
    ],
    ["mcpServers:\n  a: { command: x, args: [${A}] }", "put ${VARIABLE} in quotes"],
    ["mcpServers:\n  a: {}", 'r.yaml:2: mcpServers.a: A server needs "command" or "url".'],
    ["mcpServers:\n  a: { command: x, url: 'http://h' }", "not both"],
    ["mcpServers:\n  a: { type: http, command: x }", 'of type http needs "url"'],
    [
      "mcpServers:\n  a: { url: 'file:///etc' }",
      "mcpServers.a.url: Expected an http:// or https:// address.",
    ],
    [
      "mcpServers:\n  a: { url: 'http://h', oauth: { grant: client_credentials } }",
      "mcpServers.a.oauth: Client credentials need",
    ],
    ["mcpServers:\n  a: { command: x, envFile: none }", "r.yaml:2: mcpServers.a.envFile:"],
    ["mcpServers:\n  std: { command: x }", 'The name "std" is reserved'],
    ["mcpServers:\n  a:b: { command: x }", "cannot hold a colon"],
    ["mcpServers: [a]", "r.yaml:1: mcpServers: Expected a map"],
    ["models:\n  local: { url: 'http://h' }", "r.yaml:2: models.local.model:"],
    ["a: 1\na: 2", "r.yaml:2: This is not valid YAML"],
    ["a: &a [*a]", "refers to itself"],
    ["a:\n  - *.txt", "r.yaml:2: This alias names no anchor"],
    ["```yaml\nlimits: {}\n```", "Remove the Markdown fence"],
    [
      "limits:\n  cpuMs:\u00a01\n  calls: 2",
      "r.yaml:2: This is not valid YAML: Implicit keys need to be on a single line. A non-breaking space",
    ],
    ["just words", "r.yaml:1: Expected a map"],
  ])("names the place in %j", (text, message) => {
    expect(errorOf(() => load("r.yaml", text))).toContain(message);
  });

  it.each([
    [
      '{\n"mcpServers": {"a": {\n"command": "x",\n"arg": []}}}',
      'mcp.json:4: mcpServers.a.arg: Unknown key. Did you mean "args"?',
    ],
    ['{\n"mcpservers": {}}', 'mcp.json:2: mcpservers: Unknown key. Did you mean "mcpServers"?'],
    [
      '{"mcpServers": {"a": {\n"command": "C:\\Program"}}}',
      "mcp.json:2: This is not valid JSON: invalid escape character. Write each backslash",
    ],
    ['{"permissions": {},\n"permissions": {}}', "mcp.json:2: permissions: This key is given twice."],
    ["[".repeat(100_000), "nested"],
  ])("names the place in JSON %#", (text, message) => {
    expect(errorOf(() => load("mcp.json", text))).toContain(message);
  });

  it.each([
    'headers: { A: "hunter2\\nhunter2" }',
    "headers: { A: hunter2: hunter2 }",
    'headers: { A: "x" hunter2 }',
    "oauth: { grant: hunter2 }",
  ])("never quotes the value in %s", (line) => {
    const message = errorOf(() => load("r.yaml", `mcpServers:\n  a:\n    url: http://h\n    ${line}`));

    expect(message).toContain("r.yaml:4");
    expect(message).not.toContain("hunter2");
  });
});

describe("permissions", () => {
  const servers = "mcpServers:\n  files: { command: x }\n";

  it.each(["files: { approvalMode: auto }", "permissions:\n  files: { approvalMode: auto }"])(
    "are read beside the file from %j",
    (text) => {
      write("mcp-permissions.yaml", text);

      expect(load("reprise.yaml", servers).permissions).toEqual({
        files: { approvalMode: "auto", tools: {} },
      });
    },
  );

  it.each([
    ["files:\n  approvalMode: always", "mcp-permissions.yaml:2: files.approvalMode: Expected "],
    [
      "files:\n  tools:\n    move: { aprovalMode: deny }",
      'mcp-permissions.yaml:3: files.tools.move.aprovalMode: Unknown key. Did you mean "approvalMode"?',
    ],
    [
      "file: { approvalMode: deny }",
      'mcp-permissions.yaml:1: file: There is no such server. Did you mean "files"?',
    ],
    [
      "files:\n  tools:\n    move:\n      rules:\n        - { when: 'args.n <', approvalMode: deny }",
      "mcp-permissions.yaml:5: files.tools.move.rules[0].when: Unexpected token",
    ],
    ["files:", "mcp-permissions.yaml:1: files:"],
    ["files: { approvalMode: [", "mcp-permissions.yaml:1: This is not valid YAML"],
    ["- files", "mcp-permissions.yaml:1:"],
  ])("a malformed policy file is an error, never a default: %j", (text, message) => {
    write("mcp-permissions.yaml", text);

    expect(errorOf(() => load("reprise.yaml", servers))).toContain(message);
  });

  it("cannot be given for one server in both files", () => {
    write("mcp-permissions.yaml", "files: { approvalMode: deny }");

    expect(
      errorOf(() => load("reprise.yaml", `${servers}permissions:\n  files: { approvalMode: auto }`)),
    ).toContain("Keep one");
  });
});

describe("the mcp block", () => {
  it("holds Reprise's settings, and a slip in it is named", () => {
    expect(load("reprise.yaml", "mcp: { replyChars: 5000 }").mcp).toEqual({
      replyChars: 5000,
      waitMs: 50_000,
    });
    expect(errorOf(() => load("reprise.yaml", "mcp:\n  waitMS: 1"))).toBe(
      'reprise.yaml:2: mcp.waitMS: Unknown key. Did you mean "waitMs"?',
    );
  });

  it("may also hold VS Code's servers and settings", () => {
    const mcp = { servers: { a: { command: "x" } }, inputs: [], discovery: { enabled: true } };
    expect(Object.keys(load(".vscode/settings.json", { mcp }).mcpServers)).toEqual(["a"]);
  });
});

it.each([
  [{ command: "reprise", args: ["--config", "/my files/reprise.yaml", "mcp"] }, []],
  [{ command: "npm", args: ["--prefix", "/src/reprise", "start", "--silent", "--", "mcp"] }, []],
  [{ url: "http://127.0.0.1:7377/mcp" }, []],
  [{ command: "npx", args: ["mcp-remote", "http://localhost:7377/mcp"] }, []],
  [{ url: "http://127.0.0.1:7378/mcp" }, ["a"]],
  [{ command: "files", args: ["/src/reprise"] }, ["a"]],
])("Reprise is never its own server: %j leaves %j", (a, names) => {
  expect(Object.keys(parseConfig({ mcpServers: { a } }).mcpServers)).toEqual(names);
});

it.each([
  { url: "https://a.example/s/k3y-of-twenty-letters/mcp" },
  { command: "proxy", args: ["https://a.example/mcp?token=k3y-of-twenty-letters"] },
  { command: "proxy", args: ["--header", "Authorization: Bearer k3y-of-twenty-letters"] },
  { command: "docker", args: ["run", "-e", "API_TOKEN=k3y-of-twenty-letters"] },
  { command: "docker", args: ["run", "--env=API_TOKEN=k3y-of-twenty-letters"] },
])("finds the secret in %j", (a) => {
  expect(parseConfig({ mcpServers: { a } }).mcpServers.a?.secrets).toContain("k3y-of-twenty-letters");
});
