// Suggestion and prediction as a user meets them: the command, and the routes.
import { SERVICE_NAMES } from "@reprise/server";
import { until } from "@reprise/testing";
import { beforeAll, expect, it } from "vitest";
import { remoteCli } from "../../support/cli.ts";
import { sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";

const INTENT = "who leads the staff list";
const permissions = { lab: { approvalMode: "auto" }, gated: { approvalMode: "deny" } };
const { client } = await sharedSystem({ services: SERVICE_NAMES, config: { permissions } });
const { printed } = remoteCli(client);
const post = (path, body) => client.request("POST", path, { body });
const lookUp = (id) => [
  { tool: "lab:users", args: {}, result: [{ name: "first" }, { id }] },
  { tool: "lab:get-user", args: { id } },
];

beforeAll(async () => {
  const traces = [101, 102, 103, 104, 105, 106].map((id) => ({
    intent: INTENT,
    success: true,
    calls: lookUp(id),
  }));
  await post("/v1/traces", { traces });
  await post("/v1/train");
  await until(async () => (await client.request("GET", "/v1/train")).status === "idle");
});

it("suggests a program that runs as it is", async () => {
  expect(await printed("suggest", ...INTENT.split(" "))).toMatch(
    /id: users\[1\]\.id,[^]*Confidence \d+%[^]*Alternatives/,
  );
  const { code, tasks } = JSON.parse(await printed("suggest", INTENT, "--json"));
  for (const program of [{ code }, { tasks }]) {
    expect((await client.submit(program, WAIT)).result.getUser.name).toBe("Bé");
  }
  expect(await printed("suggest", "zebra")).toContain("No tool or capability is close");
});

it("suggests through discover on request", async () => {
  const { suggestion } = await post("/v1/discover", { intent: INTENT, suggest: true });
  expect(suggestion.tasks.map(({ tool }) => tool)).toEqual(["lab:users", "lab:get-user"]);
});

it("predicts the next call", async () => {
  const { predictions } = await post("/v1/predict", { calls: lookUp(777).slice(0, 1) });
  expect(predictions[0]).toMatchObject({ tool: "lab:get-user", args: { id: 777 } });
});

it.each([
  ["/v1/suggest", { intent: " " }, "Say what the workflow should do"],
  ["/v1/suggest", { intent: INTENT, tenant: "other" }, "tenant"],
  ["/v1/predict", { calls: [{ args: {} }] }, "tool"],
  ["/v1/predict", { calls: Array(1001).fill({ tool: "lab:users" }) }, "1000"],
])("%s names the fault in a bad request", async (path, body, cause) => {
  await expect(post(path, body)).rejects.toMatchObject({
    code: "invalid_request",
    message: expect.stringContaining(cause),
  });
});
