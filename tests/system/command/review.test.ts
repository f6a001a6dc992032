// Whole jobs on real servers, each approved with one answer.
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { until } from "@reprise/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { CliRun } from "../../support/cli.ts";
import { commitJob, jobServers, RENAMED_FILES, renameJob } from "../../support/jobs.ts";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { LAUNCHER, Project } from "../../support/product.ts";
import { shared } from "../../support/shared.ts";

const [, STDIO_2025, , , HTTP_2026, STDIO_2026] = CLIENTS;

const project = shared(new Project());
const files = join(project.path, "files");
mkdirSync(files);
project.write("reprise.json", {
  mcpServers: jobServers(files),
  permissions: { fs: { approvalMode: "writes" }, git: { approvalMode: "writes" } },
});
const server = await project.serveCore();

let folders = 0;
const newFolder = () => join(files, `job-${(folders += 1)}`);

/** Takes each form's first choice. */
function person() {
  const forms = [];
  const answer = (form) => {
    forms.push(form);
    return { action: "accept", content: { decision: form.requestedSchema.properties.decision.enum[0] } };
  };
  return {
    forms,
    answer,
    choices: () => forms.map((form) => form.requestedSchema.properties.decision.enum[0]),
  };
}

describe.each([STDIO_2025, HTTP_2026, STDIO_2026])("a form over $over, revision $revision", (kind) => {
  test("shows the rename as 16 diffs, and takes one answer", async () => {
    const { request, renamed, paths } = renameJob(newFolder());
    const { forms, answer, choices } = person();
    const run = await (await connect(server, kind, { person: answer })).execute(request.code, request);
    expect([run.result, choices(), renamed()]).toEqual([{ changed: 16 }, ["approve all 16"], paths]);
    const [{ message }] = forms;
    expect(message).toMatch(/Intent: Rename fetchUser to loadUser\nAsked by: .*\nCalls: 16 × fs:write_file/);
    expect(message.split("+ const user = await loadUser(id);")).toHaveLength(RENAMED_FILES + 1);
    expect(message).not.toContain("setting1 ");
  });

  test("takes one answer for a branch, a move and a commit", async () => {
    const { request, head, done } = commitJob(newFolder());
    const { answer, choices } = person();
    await (await connect(server, kind, { person: answer })).execute(request.code, request);
    expect([choices(), head()]).toEqual([["approve all 5"], done]);
  });
});

test("under `reprise mcp`, a large decision links to its page, and no message holds a way to sign in", async () => {
  const { forms, answer } = person();
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler("elicitation/create", ({ params }) => answer(params));
  const { path: cwd, env } = project;
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [LAUNCHER, "mcp"], cwd, env }),
  );
  onTestFinished(() => client.close());
  const code = `await mcp.fs.write_file({ path: args.path, content: "line\\n".repeat(9000) });`;
  const reply = await client.callTool({
    name: "execute",
    arguments: { code, args: { path: join(files, "big.txt") } },
  });
  const { id, status } = reply.structuredContent;
  expect([status, forms[0].message]).toEqual(["waiting", expect.stringContaining("This is only a summary")]);

  const file = fileURLToPath(/file:\S+/.exec(forms[0].message)[0]);
  const [, page, signInCode] = /url=(\S+)#code=([^"]+)/.exec(readFileSync(file, "utf8"));
  expect(page).toBe(`${server.client.url}/ui/runs/${id}`);
  expect(JSON.stringify([forms, reply])).not.toContain(signInCode);
  const session = await fetch(`${server.client.url}/v1/session/link`, {
    method: "POST",
    headers: { "reprise-code": signInCode },
  });
  expect((await session.json()).who.role).toBe("approver");
  await client.close();
  await until(() => !existsSync(file));
});

describe("the terminal", () => {
  function runAtTerminal({ code, args, intent }, env = {}) {
    const flags = ["--args", JSON.stringify(args), "--intent", intent];
    return new CliRun(project, ["run", project.write("job.ts", code), ...flags], { terminal: true, env });
  }

  test("picks out the changed word of the rename, and takes one answer", async () => {
    const { request, renamed, paths } = renameJob(newFolder());
    const terminal = runAtTerminal(request, { NO_COLOR: "" });
    await terminal.see("\u001b[7mloadUser");
    await terminal.reply("]ater", "a\r");
    expect([(await terminal.ended).code, renamed()]).toEqual([0, paths]);
  });

  test("takes one answer for a branch, a move and a commit", async () => {
    const { request, head, done } = commitJob(newFolder());
    const terminal = runAtTerminal(request);
    await terminal.see("[a]ll 5");
    await terminal.reply("[l]ater", "a\r");
    expect([(await terminal.ended).code, head()]).toEqual([0, done]);
  });
});
