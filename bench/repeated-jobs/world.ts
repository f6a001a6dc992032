// What the jobs work on: a repository, a folder and a table for each time, with other names and amounts in each.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { obtainPythonServer } from "@reprise/testing";
import { officialServer } from "../../tests/support/product.ts";

const NAMES = ["amber", "birch", "cedar", "dune", "elm"];
export const TIMES = NAMES.length;

export interface Place {
  /** Counts from 1. */
  readonly time: number;
  readonly name: string;
  readonly repo: string;
  readonly files: string;
  readonly table: string;
  git(...args: string[]): string;
  sql(query: string): Record<string, unknown>[];
}

function put(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

function fill({ time, name, repo, files, table, git, sql }: Place): void {
  mkdirSync(repo, { recursive: true });
  git("init", "-q", "-b", "main");
  git("config", "user.name", "Bench");
  git("config", "user.email", "bench@example.org");
  for (let i = 0; i < 4 + time; i++) {
    put(join(repo, `src/part${i}.js`), `export const part${i} = ${i % 2 ? `${name}Total` : "sum"}(${i});\n`);
    git("add", ".");
    git(
      "commit",
      "-q",
      "-m",
      `${i % 3 ? "feat" : "fix"}: part ${i}`,
      `--author=dev${i % 3} <dev@example.org>`,
    );
  }
  git("branch", `${name}-old`, "HEAD~1");
  put(join(repo, `${name}.txt`), "Notes\n");
  put(join(files, "logs/a.log"), `INFO up\n${"ERROR disk\n".repeat(time)}`);
  put(join(files, "logs/b.log"), "ERROR net\nERROR disk\n");
  put(join(files, "config.json"), JSON.stringify({ port: 80 + time }));
  put(join(files, "people.csv"), `name,city\n${name},Oslo\nO'${name},Cork\n`);
  sql(`create table ${table} (id integer primary key, name text, city text, status text)`);
  for (let i = 0; i <= time; i++)
    sql(`insert into ${table} (name, status) values ('n${i}', '${i ? "open" : "paid"}')`);
}

/** Makes them in `folder`, and gives the configuration of the servers that reach them. */
export function makeWorld(folder: string): { places: Place[]; config: object } {
  const database = join(folder, "shop.db");
  const places = NAMES.map((name, index): Place => {
    const repo = join(folder, name, "repo");
    return {
      time: index + 1,
      name,
      repo,
      files: join(folder, name, "files"),
      table: `${name}_customers`,
      git: (...args) => execFileSync("git", ["-C", repo, ...args], { encoding: "utf8" }).trim(),
      sql(query) {
        using db = new DatabaseSync(database);
        return db
          .prepare(query)
          .all()
          .map((row) => ({ ...row }));
      },
    };
  });
  places.forEach(fill);
  const mcpServers = {
    filesystem: officialServer("filesystem", folder),
    memory: { ...officialServer("memory"), env: { MEMORY_FILE_PATH: join(folder, "memory.jsonl") } },
    git: { command: obtainPythonServer("git") },
    sqlite: { command: obtainPythonServer("sqlite"), args: ["--db-path", database] },
  };
  const permissions = Object.fromEntries(
    Object.keys(mcpServers).map((name) => [name, { approvalMode: "auto" }]),
  );
  return { places, config: { mcpServers, permissions, learning: {} } };
}
