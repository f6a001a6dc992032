// The jobs in examples/, done by an MCP client against the real servers.
import { cpSync, globSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ServiceName } from "@reprise/server";
import { packageRoot } from "@reprise/util/package-files";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { officialServer, Project } from "../../support/product.ts";
import { startSystem, WAIT } from "../../support/system.ts";

const [, STDIO] = CLIENTS;

/** A copy of the example, with the installed servers in place of npx, and a person who approves every form. */
async function open(example: string, services?: readonly ServiceName[]) {
  const project = new Project();
  const folder = project.path;
  cpSync(join(packageRoot, "examples", example), folder, { recursive: true });
  const read = (file: string) => readFileSync(join(folder, file), "utf8");
  const config = parse(read("reprise.yaml").replaceAll("${workspaceFolder}", folder));
  for (const server of Object.values<{ args: string[] }>(config.mcpServers)) {
    const [, name, ...rest] = server.args;
    Object.assign(server, officialServer(name.replace(/.*server-/, ""), ...rest), { cwd: folder });
  }
  const system = await startSystem({ config: { ...config, catalogue: WAIT }, services });
  onTestFinished(() => system.stop().finally(() => project.close()));
  const forms: string[] = [];
  const person = ({ message }: { message: string }) => {
    forms.push(message);
    return { action: "accept", content: { decision: "approve" } };
  };
  const files = () =>
    globSync("**/*", { cwd: join(folder, "files") })
      .filter((path) => statSync(join(folder, "files", path)).isFile())
      .sort();
  return { ...(await connect(system, STDIO, { person })), project, read, files, forms };
}

test("inbox: one approval moves every file, and a move that fails takes the others back", async () => {
  const { execute, project, read, files, forms } = await open("inbox");
  const obstacle = project.write("files/other/TODO/in-the-way", "");
  const before = files();
  expect(await execute(read("tidy.ts"))).toMatchObject({ status: "failed", error: { name: "ToolError" } });
  expect(files()).toEqual(before);

  rmSync(dirname(obstacle), { recursive: true });
  forms.length = 0;
  const { result } = await execute(read("tidy.ts"));
  expect(result).toEqual([
    "copies/Invoice 2026-014 (1).txt",
    "documents/Invoice 2026-014.txt",
    "documents/menu.md",
    "other/TODO",
    "tables/orders.CSV",
  ]);
  expect([files(), forms.length]).toEqual([result, 1]);
});

test("meetings: notes become a graph, and a question about it becomes a capability", async () => {
  const services = ["gateway", "analyzer", "optimizer", "executor", "learner"] as const;
  const { call, execute, control, project, read, forms } = await open("meetings", services);
  const remembered = { status: "completed", result: { teams: ["Legal", "Design", "Support"], actions: 3 } };
  expect(await execute(read("remember.ts"))).toMatchObject(remembered);
  expect(await execute(read("remember.ts"))).toMatchObject(remembered);

  const owed = await execute(read("owed.ts"), { args: { team: "Design" } });
  expect(owed.result).toEqual(["export the icons"]);
  await control(owed.id, "save", { name: "owed", intent: "list what a team owes" });
  expect((await call("discover", { intent: "what a team owes" })).content[0].text).toContain(
    "capabilities.owed(",
  );
  const again = await call("execute", { capability: "owed", args: { team: "Legal" } });
  expect([again.structuredContent.result, forms]).toEqual([["review the terms"], []]);

  project.write("files/2026-03-16.md", "- [x] Legal: review the terms\n");
  await execute(read("remember.ts"));
  expect((await execute(read("owed.ts"), { args: { team: "Legal" } })).result).toEqual([]);
});

test("weather: the agent writes the headline, a person approves the file, and the logo is an image", async () => {
  const { call, execute, read, forms } = await open("weather");
  const { id, pending } = await execute(read("briefing.ts"));
  expect(pending).toMatchObject([{ audience: "agent", question: expect.stringContaining("Chicago: 36°") }]);

  const reply = await call("control", { run: id, action: "answer", decision: pending[0].id, answer: "Damp" });
  expect(reply.structuredContent.status).toBe("completed");
  expect(reply.content).toContainEqual(expect.objectContaining({ type: "image", mimeType: "image/png" }));
  expect(forms).toEqual([expect.stringContaining("filesystem:write_file")]);
  expect(read("files/briefing.md")).toMatch(/^# Damp\n\n- New York: [^]*- Atlantis: no report\n$/);
});
