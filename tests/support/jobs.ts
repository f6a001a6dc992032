// Two everyday jobs on real servers, each of which a person should be able to approve with one answer.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { obtainPythonServer } from "@reprise/testing";
import { officialServer } from "./product.ts";

export const RENAMED_FILES = 16;

const RENAME = `
for (const path of args.paths) {
  const { content } = await mcp.fs.read_text_file({ path });
  await mcp.fs.write_file({ path, content: content.replaceAll("fetchUser", "loadUser") });
}
return { changed: args.paths.length };`;

const MOVE = `
const { repo_path } = args;
await mcp.git.git_create_branch({ repo_path, branch_name: "tidy" });
await mcp.git.git_checkout({ repo_path, branch_name: "tidy" });
await mcp.fs.move_file({ source: repo_path + "/notes.md", destination: repo_path + "/docs/notes.md" });
await mcp.git.git_add({ repo_path, files: ["notes.md", "docs/notes.md"] });
await mcp.git.git_commit({ repo_path, message: "Move the notes to docs" });
return "moved";`;

/** The servers of both jobs, for a configuration. `folder` must exist. */
export function jobServers(folder: string) {
  return { fs: officialServer("filesystem", folder), git: { command: obtainPythonServer("git") } };
}

/** One word changes in the middle of each file of 160 lines. `folder` is made, and must be inside the servers'. */
export function renameJob(folder: string) {
  mkdirSync(folder, { recursive: true });
  const paths = Array.from({ length: RENAMED_FILES }, (_, index) => join(folder, `page-${index + 1}.ts`));
  const lines = Array.from({ length: 160 }, (_, line) => `export const setting${line} = ${line};`);
  for (const path of paths)
    writeFileSync(path, lines.with(80, "const user = await fetchUser(id);").join("\n"));
  return {
    request: { code: RENAME, args: { paths }, intent: "Rename fetchUser to loadUser" },
    paths,
    renamed: () => paths.filter((path) => readFileSync(path, "utf8").includes("loadUser(id)")),
  };
}

/** Five writes: a branch is made and checked out, and a file is moved, added and committed. */
export function commitJob(folder: string) {
  mkdirSync(join(folder, "docs"), { recursive: true });
  const git = (...args: string[]) =>
    execFileSync("git", ["-C", folder, ...args], { encoding: "utf8" }).trim();
  writeFileSync(join(folder, "notes.md"), "Notes\n");
  git("init", "--initial-branch", "main");
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.com");
  git("add", ".");
  git("commit", "--no-gpg-sign", "--message", "Add notes");
  return {
    request: { code: MOVE, args: { repo_path: folder }, intent: "Move the notes to docs, on a branch" },
    head: () => ({
      branch: git("branch", "--show-current"),
      message: git("log", "-1", "--format=%s"),
      files: git("ls-tree", "-r", "--name-only", "HEAD"),
    }),
    done: { branch: "tidy", message: "Move the notes to docs", files: "docs/notes.md" },
  };
}
