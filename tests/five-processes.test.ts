// The hosted layout: each service in a process of its own, on real NATS and PostgreSQL, with real MCP servers.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { freePort, startNats, startPostgres, until } from "@reprise/testing";
import { connect } from "nats";
import pg from "pg";
import { expect, test } from "vitest";
import { Project } from "./support/product.ts";
import { OPERATOR_KEY, untilReady } from "./support/system.ts";

const SUBJECTS = [
  "code.submitted",
  "dag.built",
  "dag.optimized",
  "layer.ready",
  "hil.decision",
  "trace.emitted",
];

const PROGRAM = `
  const file = await mcp.filesystem.read_text_file({ path: "team.txt" });
  const names = file.content.trim().split("\\n");
  await mcp.memory.create_entities({
    entities: names.map((name) => ({ name, entityType: "person", observations: [] })),
  });
  const graph = await mcp.memory.read_graph();
  await mcp.filesystem.write_file({ path: "count.txt", content: String(graph.entities.length) });
  return graph.entities.map((entity) => entity.name);`;

function realServer(name: string, ...args: string[]) {
  const file = createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`);
  return { command: process.execPath, args: [file, ...args] };
}

test(
  "five processes run an agent's program, ask a person first, and store its trace",
  { timeout: 300_000 },
  async () => {
    await using held = new AsyncDisposableStack();
    const nats = held.adopt(await startNats(), (server) => server.stop());
    const postgres = held.adopt(await startPostgres(), (server) => server.stop());
    const project = held.use(
      new Project(undefined, { REPRISE_NATS_URL: nats.url, REPRISE_DATABASE_URL: postgres.url }),
    );
    project.write("files/team.txt", "north\nsouth\n");
    const memory = { ...realServer("memory"), env: { MEMORY_FILE_PATH: join(project.path, "memory.jsonl") } };
    const config = {
      mcpServers: { filesystem: realServer("filesystem", "files"), memory },
      permissions: {
        filesystem: { approvalMode: "writes" },
        memory: { approvalMode: "auto" },
      },
      learning: { embeddings: "off" },
    };
    project.write("reprise.json", JSON.stringify(config));

    const seen = new Set<string>();
    const observer = held.adopt(await connect({ servers: nats.url }), (connection) => connection.close());
    for (const subject of SUBJECTS)
      observer.subscribe(`${subject}.default`, { callback: () => void seen.add(subject) });
    await observer.flush();

    const healthPort = await freePort();
    const [gateway, ...others] = await Promise.all([
      project.serve(["--only", "gateway"]),
      project.serve(["--only", "analyzer"]),
      project.serve(["--only", "optimizer"]),
      project.serve(["--only", "executor", "--port", String(healthPort)]),
      project.serve(["--only", "learner"]),
    ]);
    await untilReady(gateway.client.url);
    await untilReady(`http://127.0.0.1:${healthPort}`);

    const agent = held.adopt(new Client({ name: "agent", version: "1" }), (client) => client.close());
    const requestInit = { headers: { authorization: `Bearer ${OPERATOR_KEY}` } };
    await agent.connect(
      new StreamableHTTPClientTransport(new URL(`${gateway.client.url}/mcp`), { requestInit }),
    );
    expect((await agent.listTools()).tools.map(({ name }) => name).sort()).toEqual([
      "control",
      "discover",
      "execute",
    ]);
    const found = await agent.callTool({ name: "discover", arguments: { intent: "read a text file" } });
    expect(JSON.stringify(found)).toContain("read_text_file");

    const { structuredContent: run } = await agent.callTool({
      name: "execute",
      arguments: { code: PROGRAM },
    });
    expect(run).toMatchObject({
      status: "waiting",
      pending: [{ kind: "approval", calls: [{ tool: "filesystem:write_file", args: { content: "2" } }] }],
    });
    const report = join(project.path, "files", "count.txt");
    expect(existsSync(report)).toBe(false);

    const approved = await project.reprise(["approve", run.id], { env: { REPRISE_KEY: OPERATOR_KEY } });
    expect(JSON.parse(approved.stdout)).toEqual(["north", "south"]);
    expect(readFileSync(report, "utf8")).toBe("2");

    const database = held.adopt(new pg.Client(postgres.url), (client) => client.end());
    await database.connect();
    const stored = await until(async () => {
      const result = await database
        .query("select id, success from traces where tenant = 'default'")
        .catch(() => undefined);
      return result?.rows[0];
    });
    expect(stored).toEqual({ id: run.id, success: true });
    await observer.flush();
    expect([...seen].sort()).toEqual(SUBJECTS.toSorted());

    const ends = await Promise.all([gateway, ...others].map(({ process }) => process.stop()));
    expect(ends.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0]);
  },
);
