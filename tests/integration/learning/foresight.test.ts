// Suggestion and prediction as a user meets them: the command, and the routes.
import { GatewayClient } from "@reprise/client";
import { Lab, until } from "@reprise/testing";
import { afterAll, beforeAll, expect, it } from "vitest";
import { Invocation } from "../../support/cli.ts";
import { Project } from "../../support/product.ts";
import { labConfig, untilReady } from "../../support/system.ts";

const KEY = "operator-key-for-foresight-tests";
const INTENT = "who leads the staff list";
let lab, project, server, client;
const post = (path, body) => client.request("POST", path, { body });
const printed = async (...args) => (await new Invocation(project, args).ended).stdout;
const lookUp = (id) => [
  { tool: "lab:users", args: {}, result: [{ name: "first" }, { id }] },
  { tool: "lab:get-user", args: { id } },
];

beforeAll(async () => {
  lab = await new Lab().listen();
  project = new Project(
    { ...labConfig(lab), permissions: { lab: { approvalMode: "auto" }, gated: { approvalMode: "deny" } } },
    { REPRISE_ADMIN_KEY: KEY },
  );
  server = new Invocation(project, ["serve", "--port", "0", "--json"], {
    env: { REPRISE_LOG_LEVEL: "silent" },
  });
  const { url } = JSON.parse(await until(() => server.stdout || server.stderr));
  client = new GatewayClient({ url, key: KEY });
  await untilReady(url);
  const traces = [101, 102, 103, 104, 105, 106].map((id) => ({
    intent: INTENT,
    success: true,
    calls: lookUp(id),
  }));
  await post("/v1/traces", { traces });
  await post("/v1/train");
  await until(async () => (await client.request("GET", "/v1/train")).status === "idle");
}, 120_000);

afterAll(async () => {
  server.signal("SIGTERM");
  await server.ended;
  await project[Symbol.asyncDispose]();
  await lab.close();
});

it("suggests a program that runs as it is", async () => {
  expect(await printed("suggest", ...INTENT.split(" "))).toMatch(
    /id: users\[1\]\.id,[^]*Confidence \d+%[^]*Alternatives/,
  );
  const { code, tasks } = JSON.parse(await printed("suggest", INTENT, "--json"));
  for (const program of [{ code }, { tasks }]) {
    expect((await client.submit(program, { waitMs: 60_000 })).result.getUser.name).toBe("Bé");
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
