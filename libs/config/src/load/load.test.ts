import { beforeEach, describe, expect, it } from "vitest";
import { editConfigText, loadConfig, registeredServer } from "../index.ts";
import { cwd, errorOf, load, makeFolder, write } from "./fixtures/config-folder.ts";

beforeEach(makeFolder);

describe("a server's own variables", () => {
  const args = ["X-Key:${KEY}", "${env:KEY}"];
  const entry = (a: object) =>
    load("r.json", { mcpServers: { a, b: { command: "x", args } } }, { KEY: "shell" }).mcpServers;

  it.each([
    [{ env: { KEY: "its-own" } }, "its-own"],
    [{ env: { KEY: "${KEY}" } }, "shell"],
    [{ env: { KEY: "Bearer ${KEY}" } }, "Bearer shell"],
    [{ env: { KEY: "$${KEY}" } }, "${KEY}"],
    [{ envFile: ".env" }, "from-file"],
  ])("%j gives its arguments %j, as a secret, and no other server's", (keys, value) => {
    write(".env", "KEY=from-file");
    const { a, b } = entry({ command: "x", args, ...keys });

    expect(a).toMatchObject({ args: [`X-Key:${value}`, "shell"], env: { KEY: value } });
    expect(a?.secrets).toContain(value);
    expect(b).toMatchObject({ args: ["X-Key:shell", "shell"] });
  });

  it("reach its headers", () => {
    const { a } = entry({ url: "http://h", headers: { X: "a ${KEY}" }, env: { KEY: "its-own" } });
    expect(a).toMatchObject({ headers: { X: "a its-own" }, secrets: ["its-own"] });
  });

  it("and the host's stand for nothing in a tenant's entry", () => {
    expect(registeredServer({ url: "http://h", headers: { X: "${PATH}" } }).headers).toEqual({
      X: "${PATH}",
    });
  });
});

it("leaves out what Gemini CLI excludes, and what Claude Code's list does not allow", () => {
  const mcpServers = {
    a: { command: "x", excludeTools: ["rm"] },
    b: { command: "x" },
    c: { url: "https://c.example/mcp" },
  };
  const gemini = load(".gemini/settings.json", { mcpServers, mcp: { allowed: ["a", "b"], excluded: ["b"] } });
  write(".claude/settings.json", {
    allowedMcpServers: [{ serverName: "b" }, { serverName: "c" }, { serverUrl: "https://other.example/*" }],
  });

  expect(gemini.mcpServers).toEqual({ a: expect.objectContaining({ disabledTools: ["rm"] }) });
  expect(Object.keys(load(".mcp.json", { mcpServers }).mcpServers)).toEqual(["b"]);
});

describe("text as it is saved", () => {
  const text = "mcpServers:\n  café: { command: é }\n";
  const utf16 = (body: string) => Buffer.from(body, "utf16le");
  it.each([
    ["a byte-order mark and CRLF", Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`)],
    ["CR", Buffer.from(text.replaceAll("\n", "\r"))],
    ["UTF-16LE", utf16(`\uFEFF${text}`)],
    ["UTF-16BE", utf16(`\uFEFF${text}`).swap16()],
  ])("is the same with %s", (_form, bytes) => {
    expect(load("reprise.yaml", bytes).mcpServers.café).toMatchObject({ command: "é" });
  });

  it.each(["reprise.yaml", "mcp-permissions.yaml", ".env"])("is refused if %s has a stray byte", (name) => {
    write("reprise.yaml", "mcpServers:\n  Zoë: { command: x, envFile: .env }");
    write(".env", "");
    write(name, Buffer.from("# it\x92s\n", "latin1"));

    expect(errorOf(() => loadConfig({ cwd, env: {} }))).toContain(
      `${name}: It cannot be read: it holds bytes that are not valid UTF-8. Save it as UTF-8.`,
    );
  });

  it("keeps the digits of JSON's numbers, and of YAML's when the file is edited", () => {
    const entry = '{ "command": "x", "args": [1.10], "env": { "GUILD": 1234567890123456789 } }';
    const edited = editConfigText(`mcpServers:\n  a: ${entry}`, "r.yaml", [
      { path: ["limits", "cpuMs"], value: 5 },
    ]);
    const kept = { args: ["1.10"], env: { GUILD: "1234567890123456789" } };

    expect(load("r.json", `{ "mcpServers": { "a": ${entry} } }`).mcpServers.a).toMatchObject(kept);
    expect(load("r.yaml", edited).mcpServers.a).toMatchObject(kept);
  });
});
