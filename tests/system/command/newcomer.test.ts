// The README's way in, with the built product and real servers: import a client's file, connect, approve.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, test } from "vitest";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { officialServer, Project } from "../../support/product.ts";
import { OPERATOR_KEY } from "../../support/system.ts";

const files = officialServer("filesystem", ".");
const learning = { embeddings: "off" };
const WRITE = `await mcp.files.write_file({ path: "report.md", content: "new" });`;

async function agentOn(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  return {
    call: async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent,
    [Symbol.asyncDispose]: () => client.close(),
  };
}

/** Pastes the command that the agent passes on into a shell that has nothing in common with the client. */
function pasteAdvice({ next }, key) {
  const command = /`(.+?)`/.exec(next)[1];
  const options = {
    cwd: "/",
    env: { PATH: process.env.PATH, HOME: "/nonexistent", XDG_CACHE_HOME: "/dev/null" },
  };
  const paste = (line, env) =>
    promisify(execFile)("sh", ["-c", line], { ...options, env: { ...options.env, ...env } });
  return {
    shown: () => paste(command).catch(({ stderr }) => stderr),
    approve: () => paste(command.replace(" watch ", " approve "), { REPRISE_KEY: key }),
  };
}

test("a switched client runs programs, and the command that it passes on reaches the run", async () => {
  await using project = new Project({ learning, mcp: { replyChars: 4000 } });
  const clientFile = project.write("claude_desktop_config.json", { mcpServers: { files } });
  const report = project.write("report.md", "old");
  await project.reprise(["init", clientFile, "--switch"]);
  const { reprise } = JSON.parse(readFileSync(clientFile, "utf8")).mcpServers;
  await using agent = await agentOn(new StdioClientTransport({ ...reprise, cwd: "/" }));

  expect(await agent.call("execute", { code: `return "x".repeat(5000);` })).toHaveProperty("cut");
  const missing = `await mcp.files.read_text_file({ path: "missing.md" }); ${WRITE}`;
  expect(await agent.call("execute", { code: missing })).toMatchObject({ error: { name: "ToolError" } });
  const waiting = await agent.call("execute", { code: WRITE });
  const advice = pasteAdvice(waiting, readFileSync(join(reprise.args.at(-1), "operator.key"), "utf8"));
  expect(await advice.shown()).toContain('content: "new"');
  expect(readFileSync(report, "utf8")).toBe("old");

  await advice.approve();

  expect(await agent.call("control", { run: waiting.id, action: "wait" })).toMatchObject({
    status: "completed",
  });
  expect(readFileSync(report, "utf8")).toBe("new");
});

test("so does the command that is passed on over HTTP", async () => {
  await using project = new Project({ learning, mcpServers: { files } });
  const { client } = await project.serveCore();
  const agent = await connect({ client }, CLIENTS[2]);

  await pasteAdvice(await agent.execute(WRITE), OPERATOR_KEY).approve();

  expect(existsSync(join(project.path, "report.md"))).toBe(true);
});

test("a user's own file, read directly, gives the servers of the project that is open", async () => {
  await using project = new Project();
  const config = project.write("home/.claude.json", {
    learning,
    projects: { [project.path]: { mcpServers: { files } } },
    permissions: { files: { approvalMode: "auto" } },
  });

  const { stderr } = await project.reprise(["run", "-", "--config", config], { stdin: WRITE });

  expect(existsSync(join(project.path, "report.md")), stderr).toBe(true);
});
