// Checking before running, on the real filesystem and memory servers, which declare their results' schemas.
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { startExecutor } from "@reprise/services/executor";
import { Lab, tempFolder } from "@reprise/testing";
import { packageRoot } from "@reprise/util/package-files";
import { afterAll, expect, test } from "vitest";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { sharedSystem } from "../../support/shared.ts";
import { CORE_SERVICES, startSystem } from "../../support/system.ts";

const [HTTP, STDIO] = CLIENTS;
/** On a busy machine the worker that gives hints may not be ready for the first request. */
const UNTIL_WARM = { timeout: 60_000 };

const folder = tempFolder();
afterAll(() => folder.remove());
const server = (name: string, ...args: string[]) => ({
  command: process.execPath,
  args: [
    createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`),
    ...args,
  ],
  env: { MEMORY_FILE_PATH: join(folder.path, "memory.jsonl") },
});
const system = await sharedSystem({
  config: {
    mcpServers: {
      filesystem: server("filesystem", folder.path),
      memory: server("memory"),
      everything: server("everything"),
    },
    permissions: { filesystem: { approvalMode: "auto" }, memory: { approvalMode: "auto" } },
  },
});
const { client } = system;
const note = join(folder.path, "note.txt");

test.each([HTTP, STDIO])("over $over, execute refuses a certain mistake before any write", async (kind) => {
  writeFileSync(note, "old");
  const code = `await mcp.filesystem.writeFile({ path: args.note, content: "new" });
const file = await mcp.filesystem.read_text_file({ path: args.note });
return file.text.trim();`;
  const { execute } = await connect(system, kind);
  const request = { args: { note }, idempotencyKey: kind.over };
  const run = await execute(code, request);
  const message = 'The result of filesystem:read_text_file has no field "text". Its fields are: content.';
  expect(run).toMatchObject({ status: "failed", next: expect.stringContaining("No call was made") });
  expect(run.error).toEqual({ name: "CheckError", message, line: 3, column: 13 });
  expect(await execute(code, request)).toEqual(run);
  expect(readFileSync(note, "utf8")).toBe("old");
  expect((await client.plan({ code })).diagnostics).toEqual([
    { severity: "error", message, line: 3, column: 13 },
  ]);

  expect((await system.run(code, { args: { note } })).error.name).toBe("TypeError");
  expect(readFileSync(note, "utf8")).toBe("new");
});

test("a doubt lets the program run, and is a hint in the reply when it fails", async () => {
  const code = `await mcp.memory.create_entities({ entities: [{ name: "a", entityType: "b", observations: [] }] });
const { entities } = await mcp.memory.read_graph();
return entities.map((entity) => entity.type.length);`;
  await expect.poll(async () => (await client.plan({ code })).diagnostics, UNTIL_WARM).toHaveLength(1);
  expect(await (await connect(system, HTTP)).execute(code)).toMatchObject({
    error: { name: "TypeError", line: 3 },
    diagnostics: [
      { line: 3, severity: "hint", message: expect.stringContaining("name, entityType, observations") },
    ],
  });
});

test("a program that arrives before its server has listed its tools is checked too", async () => {
  await using lab = await new Lab().listen();
  const services = CORE_SERVICES.filter((name) => name !== "executor");
  await using early = await startSystem({ lab, services });
  const code = `await mcp.lab.set({ key: "k" });\nreturn mcp.lab.users().length;`;
  const { id } = await early.client.submit({ code, check: true });
  const executor = await startExecutor(early.context);
  const { error } = await early.ended(id).finally(() => executor.stop());
  expect([error, lab.calls]).toMatchObject([{ name: "CheckError", line: 2 }, []]);
});

const examples = globSync("examples/*/*.ts", { cwd: packageRoot });

test.each(examples)("%s has no diagnostics", async (file) => {
  const code = readFileSync(join(packageRoot, file), "utf8");
  expect((await client.plan({ code })).diagnostics).toEqual([]);
});
