// With no tenant filter in any query, so that only the database keeps tenants apart.
import { createLogger } from "@reprise/platform/logging";
import { startPostgres } from "@reprise/testing";
import { sql } from "kysely";
import pg from "pg";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { Database } from "./database.ts";
import { TENANT_TABLES } from "./schema.ts";

const SAMPLES = { text: "'x'", int4: "1", int8: "1", bool: "true", vector: "'[1]'" };
const LOGINS = {
  "a superuser": ["superuser"],
  "an owner that may make roles": ["createrole"],
  "an owner that was given the role": ["", "create role LOGIN_tenant; grant LOGIN_tenant to LOGIN"],
};

const postgres = await startPostgres();
afterAll(() => postgres.stop());
let logins = 0;

async function asSuperuser(database, text) {
  const client = new pg.Client(postgres.url.replace(/postgres$/, database));
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

async function open(attributes, setUp = "") {
  const login = `login${++logins}`;
  await asSuperuser(
    "postgres",
    `create role ${login} login ${attributes}; ${setUp.replaceAll("LOGIN", login)}`,
  );
  await asSuperuser("postgres", `create database ${login} owner ${login}`);
  await asSuperuser(login, "create extension vector");
  const logger = createLogger("silent");
  const warn = vi.spyOn(logger, "warn");
  const database = new Database({
    deletions: { deletionOf: async () => undefined },
    url: `postgres://${login}@127.0.0.1:${postgres.port}/${login}`,
    dataDir: "",
    logger,
  });
  onTestFinished(() => database.close());
  const as = async (tenant, text) =>
    (await database.inTenant(tenant, (db) => sql.raw(text).execute(db))).rows;
  return { login, as, warn };
}

async function expectTenantsApart({ login, as }) {
  await as("acme", "select 1");
  const tables = await asSuperuser(
    login,
    `select table_name as name, array_agg(udt_name::text order by ordinal_position) as types
     from information_schema.columns where table_schema = 'public' and table_name not like 'reprise_migrations%'
     group by 1`,
  );
  expect(tables.map(({ name }) => name).sort()).toEqual(TENANT_TABLES.toSorted());
  for (const { name, types } of tables) {
    const insert = (tenant) =>
      `insert into ${name} values ('${tenant}', ${types.slice(1).map((type) => SAMPLES[type])})`;
    await as("acme", insert("acme"));
    await as("globex", insert("globex"));
    expect(await as("acme", `select tenant from ${name}`)).toEqual([{ tenant: "acme" }]);
    await expect(as("acme", insert("initech"))).rejects.toThrow("row-level security");
    await expect(as("acme", `update ${name} set tenant = 'initech'`)).rejects.toThrow("row-level security");
    await as("acme", `delete from ${name}`);
    expect(await asSuperuser(login, `select tenant from ${name}`)).toEqual([{ tenant: "globex" }]);
  }
}

test.each(Object.entries(LOGINS))(
  "the queries of %s run as a role that owns nothing",
  async (_kind, rule) => {
    const opened = await open(...rule);
    await expectTenantsApart(opened);
    const { login, as, warn } = opened;
    expect(await as("acme", "select current_user as name")).toEqual([{ name: `${login}_tenant` }]);
    await expect(as("acme", "alter table traces disable row level security")).rejects.toThrow(
      "must be owner",
    );
    await expect(as("acme", "truncate traces")).rejects.toThrow("permission denied");
    expect(warn).not.toHaveBeenCalled();
  },
);

test("an owner without the role is told how to get it, and is still bound", async () => {
  const opened = await open("");
  await expectTenantsApart(opened);
  expect(opened.warn).toHaveBeenCalledWith(expect.stringContaining(`Create the role ${opened.login}_tenant`));
});
