// A job on the real git and sqlite servers fails half-way, and an agent mends it over stdio.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { obtainPythonServer } from "@reprise/testing";
import { expect, onTestFinished, test } from "vitest";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { Project } from "../../support/product.ts";

const [, STDIO] = CLIENTS;

/** Commits the notes on a new branch and records that. `count` reads the number out of sqlite's reply. */
const release = (count: string) => `
  const repo_path = args.repo;
  await mcp.git.git_create_branch({ repo_path, branch_name: "release" });
  await mcp.git.git_checkout({ repo_path, branch_name: "release" });
  await mcp.git.git_add({ repo_path, files: ["notes.md"] });
  const committed = await mcp.git.git_commit({ repo_path, message: "Add the notes" });
  const [hash] = committed.match(/[0-9a-f]{40}/);
  await mcp.sqlite.write_query({ query: \`insert into releases values ('\${hash}')\` });
  const rows = await mcp.sqlite.read_query({ query: "select count(*) as n from releases" });
  const count = ${count};
  await mcp.sqlite.write_query({ query: \`insert into totals values (\${count})\` });
  return hash;`;

test("a job that fails after five writes is mended, across a crash, and repeats none", async () => {
  const project = new Project();
  onTestFinished(() => project.close());
  const repo = join(project.path, "repo");
  const git = (...args: string[]) => execFileSync("git", ["-C", repo, ...args], { encoding: "utf8" }).trim();
  project.write("repo/notes.md", "# Notes\n");
  git("init", "--quiet", "--initial-branch=main");
  git("config", "user.name", "test");
  git("config", "user.email", "test@example.org");
  git("commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message=Start");
  const file = join(project.path, "releases.db");
  using database = new DatabaseSync(file);
  database.exec("create table releases (hash); create table totals (n)");
  project.write("reprise.json", {
    mcpServers: {
      git: { command: obtainPythonServer("git") },
      sqlite: { command: obtainPythonServer("sqlite"), args: ["--db-path", file] },
    },
    permissions: {
      git: { approvalMode: "auto" },
      sqlite: { approvalMode: "auto", tools: { read_query: { effect: "read" } } },
    },
  });

  const first = await project.serveCore();
  const buggy = release("rows[0].n.toFixed()");
  const failed = await (await connect(first, STDIO)).execute(buggy, { args: { repo } });
  expect(failed).toMatchObject({ status: "failed", error: { name: "TypeError", line: 10 } });
  expect(failed.next).toContain("continues");
  expect(failed.shapes[0]).toEqual({ tool: "sqlite:read_query", type: expect.stringContaining("not JSON") });

  await first.process.stop("SIGKILL");
  const second = await project.serveCore();
  const { execute } = await connect(second, STDIO);
  const mended = await execute(release("rows.match(/\\d+/)[0]"), { args: { repo }, continues: failed.id });

  const hash = git("rev-parse", "release");
  expect(mended).toMatchObject({ status: "completed", result: hash });
  expect(git("log", "--format=%s")).toBe("Add the notes\nStart");
  expect(database.prepare("select hash, n from releases, totals").all()).toEqual([{ hash, n: 1 }]);
  const { changes } = await second.client.run(mended.id);
  expect(changes).toMatchObject({ takenOver: { total: 5 }, writes: { total: 1 } });
});
