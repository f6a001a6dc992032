import { mkdirSync, renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "@reprise/config";
import { createLogger } from "@reprise/platform/logging";
import { tempFolder, until } from "@reprise/testing";
import { test as base } from "vitest";
import { ConfigWatcher } from "./config-watcher.ts";

const SERVERS = "mcpServers:\n  db:\n    command: db-server\n  web:\n    command: web-server\n";
const POLICY = "db:\n  approvalMode: auto\n  tools:\n    drop: { approvalMode: deny }\n";

async function watch(folder: string) {
  const at = (name: string) => join(folder, name);
  mkdirSync(at("dotfiles"));
  writeFileSync(at("dotfiles/linked.yaml"), SERVERS);
  symlinkSync(at("dotfiles/linked.yaml"), at("reprise.yaml"));
  writeFileSync(at("mcp-permissions.yaml"), POLICY);
  const file = at("reprise.yaml");
  const load = async () => loadConfig({ file, cwd: folder, env: {} });
  const watcher = await ConfigWatcher.open({ file, load, logger: createLogger("silent") });
  const save = (name: string, text: string) => (writeFileSync(at(name), text), watcher.catchUp());
  return { at, watcher, live: watcher.live, save };
}

const test = base.extend<{ watched: Awaited<ReturnType<typeof watch>> }>({
  async watched({ onTestFinished }, use) {
    const { path, remove } = tempFolder();
    onTestFinished(remove);
    const watched = await watch(path);
    await use(watched);
    watched.watcher[Symbol.dispose]();
  },
}).concurrent;

test("a save by rename behind a link is noticed, and keys that need a restart are named", async ({
  watched: { at, live },
  expect,
}) => {
  writeFileSync(at("dotfiles/draft"), `timeZone: Asia/Tokyo\n${SERVERS}  mail:\n    command: mail-server\n`);
  renameSync(at("dotfiles/draft"), at("dotfiles/linked.yaml"));
  await until(() => live.current.mcpServers.mail);
  expect(live.status).toEqual({ restartKeys: ["timeZone"] });
});

test.for([
  ["reprise.yaml", "mcpServers: [", /not valid YAML/],
  ["reprise.yaml", "", /is empty/],
  ["mcp-permissions.yaml", "\n", /is empty/],
  ["reprise.yaml", SERVERS.slice(0, SERVERS.indexOf("  web")), /remove the server "web"/],
  ["reprise.yaml", `# Edited\n${SERVERS.slice(0, -4)}`, /change the server "web"/],
  ["mcp-permissions.yaml", POLICY.slice(0, POLICY.indexOf("  tools")), /loosen the policy of "db"/],
] as const)(
  "%s saved as %j changes nothing",
  async ([name, text, problem], { watched: { live, save }, expect }) => {
    const before = live.current;
    await save(name, text);
    expect(live.status.problem).toMatch(problem);
    await save(name, name === "reprise.yaml" ? SERVERS : POLICY);
    expect(live.status.problem).toBeUndefined();
    expect(live.current).toBe(before);
  },
);

test("an ending that was removed on purpose counts when that file is saved again", async ({
  watched: { at, watcher, live, save },
  expect,
}) => {
  await save("mcp-permissions.yaml", "db:\n  approvalMode: auto\n");
  await save("reprise.yaml", `${SERVERS}# Another file's save\n`);
  expect(live.current.permissions.db?.tools).toHaveProperty("drop");
  utimesSync(at("mcp-permissions.yaml"), 1, 1);
  await watcher.catchUp();
  expect(live.current.permissions.db?.tools).toEqual({});
});

test("other removals, and a lost ending that only tightens, count at once", async ({
  watched: { at, watcher, live, save },
  expect,
}) => {
  await save("mcp-permissions.yaml", `${POLICY}web:\n  approvalMode: auto\n`);
  await save("mcp-permissions.yaml", POLICY);
  expect(Object.keys(live.current.permissions)).toEqual(["db"]);
  writeFileSync(at("reprise.yaml"), "mcpServers:\n  web:\n    command: web-server\n");
  rmSync(at("mcp-permissions.yaml"));
  await watcher.catchUp();
  expect([Object.keys(live.current.mcpServers), live.current.permissions]).toEqual([["web"], {}]);
});
