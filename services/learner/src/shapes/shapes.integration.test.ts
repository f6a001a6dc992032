import { handOffs } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { tool } from "../fixtures/samples.ts";
import { startTestLearner } from "../fixtures/test-learner.ts";

const USERS = tool("hr:users", "List all employees");
const called = (result, { id, digest } = USERS) => ({ tool: id, toolDigest: digest, result });

let learner;
beforeAll(async () => {
  learner = await startTestLearner({ engine: "PostgreSQL" });
});
afterAll(() => learner.close());

async function fieldsOf(client) {
  const { shapes } = await client.ask("shapes");
  return shapes.flatMap(({ schema }) => Object.keys(schema.properties));
}

test("failed runs and samples teach, a rebuild gives the same, and erasure takes back only what the run taught", async () => {
  const client = await learner.tenant([USERS]);
  await client.emit({ status: "failed", calls: [called({ id: 1 })] });
  const { run } = await client.emit({ calls: [{ ...called(undefined), sample: { id: 2, salary: 3 } }] });
  const learned = await client.ask("shapes", { tools: [USERS.id] });
  const properties = { id: { type: "number" }, salary: { type: "number" } };
  expect(learned.shapes).toEqual([
    { tool: USERS.id, schema: { type: "object", properties, required: ["id"] } },
  ]);
  expect((await client.ask("shapes", { tools: ["hr:other"] })).shapes).toEqual([]);
  expect(await fieldsOf(await learner.tenant([USERS]))).toEqual([]);

  await client.ask("rebuild", { everyTenant: false });
  expect(await client.ask("shapes")).toEqual(learned);

  await learner.context.messenger.handOff(handOffs.traceErased, { tenant: client.tenant, run });
  await until(async () => (await fieldsOf(client)).join() === "id");
});

test("a tool is learned again when its definition changes, and a late run of the old one teaches nothing", async () => {
  const client = await learner.tenant([USERS]);
  await client.emit({ calls: [called({ id: 1 })] });
  const changed = tool("hr:users", "List all staff");
  await client.list([changed]);
  expect(await fieldsOf(client)).toEqual([]);
  await client.emit({ calls: [called({ name: "x" }, changed), called({ age: 1 })] });
  expect(await fieldsOf(client)).toEqual(["name"]);
});

test("a tool that is denied, or that declares its output, has no shape", async () => {
  const client = await learner.tenant([USERS]);
  await client.emit({ calls: [called({ id: 1 })] });
  expect(await fieldsOf(client)).toEqual(["id"]);
  for (const change of [{ verdict: "deny" }, { outputSchema: { type: "object" } }]) {
    await client.list([{ ...USERS, ...change }]);
    expect(await fieldsOf(client)).toEqual([]);
  }
});
