import { writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { startNats, startPostgres, tempFolder } from "./index.ts";
import { obtainNats, obtainPostgres } from "./programs.ts";

async function query(url, sql) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

function bareMachine(failingPrograms = []) {
  const folder = tempFolder();
  onTestFinished(folder.remove);
  for (const name of failingPrograms)
    writeFileSync(join(folder.path, name), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  return { PATH: folder.path, XDG_CACHE_HOME: folder.path };
}

test("PostgreSQL has pgvector, and keeps its rows when it is killed", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  await query(postgres.url, "CREATE EXTENSION vector; CREATE TABLE t AS SELECT '[3,4]'::vector AS v");
  await postgres.kill();
  await expect(query(postgres.url, "SELECT 1")).rejects.toThrow("ECONNREFUSED");
  await postgres.restart();
  expect((await query(postgres.url, "SELECT vector_norm(v) AS norm FROM t")).rows).toEqual([{ norm: 5 }]);
});

test("a server that cannot start says why", async () => {
  await expect(startNats({ config: "no_such_setting: 1" })).rejects.toThrow("unknown field");
});

test("a missing server is an error that says what to install", () => {
  const env = bareMachine();
  expect(() => obtainNats(env, env.PATH)).toThrow("Install nats-server 2.9 or later");
  expect(() => obtainPostgres(env, env.PATH)).toThrow(
    /neither it nor micromamba is on PATH.*install micromamba/,
  );
});

test("so is one that cannot be fetched", () => {
  const env = bareMachine(["apt-get", "micromamba", "pg_config"]);
  expect(() => obtainNats(env, env.PATH)).toThrow("apt could not fetch it");
  expect(() => obtainPostgres(env, env.PATH)).toThrow("micromamba could not fetch them");
});
