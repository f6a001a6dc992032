import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { officialServer, openToolbox, scratch, valueOf } from "./fixtures/harness.ts";

describe("the official servers", () => {
  it("writes and reads files, one of them larger than the SDK's stdio buffer", async () => {
    const folder = scratch();
    const { call, tool, toolbox } = await openToolbox({
      mcpServers: { files: { ...officialServer("filesystem", "."), cwd: folder } },
      permissions: { files: { approvalMode: "writes" } },
    });
    const path = join(folder, "é 陈.txt");
    const content = "é\n".repeat(2_000_000);

    expect(await tool("files:read_text_file")).toMatchObject({ effect: "read", verdict: "allow" });
    expect(await tool("files:write_file")).toMatchObject({
      effect: "write",
      declaresWrite: true,
      verdict: "ask",
    });
    expect(toolbox.checkArguments(await tool("files:write_file"), { path })).toContain(
      "input.content is missing",
    );
    expect(await call("files:write_file", { path, content })).toMatchObject({ kind: "value" });
    expect(readFileSync(path, "utf8") === content).toBe(true);
    const read = await call("files:read_text_file", { path });
    expect(JSON.stringify(read) === JSON.stringify(valueOf({ content }))).toBe(true);
    expect(await call("files:read_text_file", { path: join(folder, "none") })).toMatchObject({
      kind: "error",
      message: expect.stringContaining("ENOENT"),
    });
  });

  it("keeps a graph in the memory server", async () => {
    const env = { MEMORY_FILE_PATH: join(scratch(), "memory.jsonl") };
    const { call } = await openToolbox({ mcpServers: { memory: { ...officialServer("memory"), env } } });
    const entities = [{ name: "Reprise", entityType: "project", observations: ["durable"] }];

    await call("memory:create_entities", { entities });

    expect(await call("memory:read_graph")).toMatchObject(valueOf({ entities, relations: [] }));
  });

  it("gets images, a question, a task and only the named environment from the everything server", async () => {
    const { call, tool } = await openToolbox({
      mcpServers: { all: { ...officialServer("everything", "stdio"), env: { NAMED: "yes" } } },
    });

    const image = await call("all:get-tiny-image");
    expect(image).toMatchObject({
      value: expect.arrayContaining([expect.objectContaining({ type: "image" })]),
    });

    const { value: env } = (await call("all:get-env")) as { value: Record<string, string> };
    expect(env.NAMED).toBe("yes");
    expect(process.env.VITEST).toBeDefined();
    expect(env.VITEST).toBeUndefined();

    await expect.poll(() => tool("all:trigger-elicitation-request"), { timeout: 60_000 }).toBeDefined();
    const asked = await call(
      "all:trigger-elicitation-request",
      {},
      { ask: async ({ schema }) => (schema?.properties ? { name: "Ana" } : undefined) },
    );
    expect(JSON.stringify(asked)).toContain("Ana");

    const ask = async () => ({ interpretation: "snake" });
    const report = await call("all:simulate-research-query", { topic: "python", ambiguous: true }, { ask });
    expect(report).toMatchObject({ value: expect.stringContaining("python (snake)") });
  });
});
