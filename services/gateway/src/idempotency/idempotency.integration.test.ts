import { afterAll, beforeAll, expect, it } from "vitest";
import { startGateway } from "../index.ts";
import { OPERATOR_KEY, startTestGateway } from "../fixtures/test-gateway.ts";
import { KEYS_MAX } from "./stored-replies.ts";

const KEYS = "/v1/tenants/default/keys";
let api;

beforeAll(async () => {
  api = await startTestGateway();
});
afterAll(() => api.stop());

const issue = (idempotencyKey: string, body: object = { role: "agent" }, key?: string) =>
  api.send("POST", KEYS, { body, key, headers: { "idempotency-key": idempotencyKey } });

it("acts once for requests with one key, at once and on any replica", async () => {
  const replica = await startGateway(api.context, { host: "127.0.0.1", port: 0, operatorKey: OPERATOR_KEY });
  const elsewhere = fetch(replica.url + KEYS, {
    method: "POST",
    headers: { authorization: `Bearer ${OPERATOR_KEY}`, "idempotency-key": "one" },
    body: JSON.stringify({ role: "agent" }),
  }).then((response) => response.json());
  const [first, second, third] = await Promise.all([issue("one"), issue("one"), elsewhere]);
  await replica.stop();
  expect(second).toMatchObject({ status: 201, body: first.body });
  expect(third).toEqual(first.body);
  expect((await api.send("GET", KEYS)).body.keys).toHaveLength(1);
});

it("refuses another request with the key, and keeps callers apart", async () => {
  const own = await issue("two");
  expect((await issue("two", { role: "admin" })).body.code).toBe("idempotency_conflict");
  const other = await issue("two", { role: "agent" }, await api.keyFor("default", "admin"));
  expect(other.status).toBe(201);
  expect(other.body.key).not.toBe(own.body.key);
});

it("leaves the key of a refused request unused", async () => {
  const headers = { "idempotency-key": "three" };
  expect((await api.send("DELETE", `${KEYS}/unknown`, { headers })).status).toBe(404);
  expect((await issue("three")).status).toBe(201);
});

it("keeps only a caller's latest keys", async () => {
  const create = (key: string) =>
    api.send("POST", "/v1/tenants", { body: { id: "acme" }, headers: { "idempotency-key": key } });
  await create("oldest");
  for (let count = 1; count < KEYS_MAX; count += 1) await create(`later ${count}`);
  expect((await create("oldest")).body.created).toBe(true);
  await create("one more");
  expect((await create("oldest")).body.created).toBe(false);
});
