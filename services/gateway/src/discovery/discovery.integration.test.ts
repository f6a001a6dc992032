import { learnerQueries, predictionQueries } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { toolOf } from "../fixtures/samples.ts";
import { startTestGateway } from "../fixtures/test-gateway.ts";

const TOOLS = [
  toolOf("read", "Reads a file"),
  toolOf("listFolders", "Shows what is there"),
  toolOf("wipe", "Wipes folders", "deny"),
];
const RANKED = {
  tools: [
    { id: "files:gone", score: 1, reasons: [] },
    { id: "files:read", score: 0.5, reasons: ["near"], warnings: ["slow"] },
  ],
  capabilities: [],
  mode: "semantic",
};

let api;
beforeEach(async () => {
  api = await startTestGateway();
  await api.list({ name: "files", tools: TOOLS });
});
afterEach(() => api.stop());

test("it waits for a learner that is starting, passes on what it says, and adds signatures", async () => {
  const found = api.client.discover({ intent: "open a document" });
  await until(() => api.gateway.activeRequests() === 1);
  await api.respond(learnerQueries.discover, () => RANKED);
  const signature = "/** Reads a file */\nmcp.files.read(input: { path: string }): Promise<unknown>";
  expect(await found).toEqual({
    ...RANKED,
    otherTools: [{ server: "files", names: ["listFolders"] }],
    tools: [{ ...RANKED.tools[1], signature, effect: "read", verdict: "allow" }],
  });
});

test("with the learner away it searches by words, and says so and which servers are down", async () => {
  const stop = await api.respond(learnerQueries.discover, () => RANKED);
  await api.client.discover({ intent: "anything" });
  await stop();
  await api.list({ name: "crm", status: "down", problem: "It exited." });
  const { tools, notice, suggestion } = await api.client.discover({
    intent: "list the folder",
    suggest: true,
  });
  expect([tools[0].id, suggestion]).toEqual(["files:listFolders", undefined]);
  expect(tools.map(({ id }) => id)).not.toContain("files:wipe");
  expect(notice).toMatch(/learner is away.* The server crm is down. It exited./);
});

test("a server that is still starting is not called down", async () => {
  await api.respond(learnerQueries.discover, () => RANKED);
  await api.list({ name: "crm", status: "down", starting: true, problem: "It is still starting." });
  expect((await api.client.discover({ intent: "customers" })).notice).toContain(
    "crm is still starting, so ask",
  );
});

test("a search that finds nothing names the servers", async () => {
  await api.respond(learnerQueries.discover, () => ({ ...RANKED, tools: [] }));
  expect((await api.client.discover({ intent: "x" })).notice).toBe(
    "A server's name also finds its tools: files.",
  );
});

test("it adds a suggestion on request", async () => {
  const suggestion = { tasks: [], missing: [], code: "", confidence: 0, rationale: "none", alternatives: [] };
  await api.respond(learnerQueries.discover, () => RANKED);
  await api.respond(predictionQueries.suggest, () => suggestion);
  expect((await api.client.discover({ intent: "x", suggest: true })).suggestion).toEqual(suggestion);
});

test("the tools and their types need no learner", async () => {
  expect((await api.client.tools()).servers[0].tools).toEqual(TOOLS);
  expect((await api.send("GET", "/v1/types")).body.declarations).toContain(
    "read(input: { path: string }): Promise<unknown>;",
  );
});

test("a search brings the start of a server's instructions, and its name lists its tools in pages", async () => {
  const capabilities = { resources: false, subscriptions: false, prompts: false, completions: false };
  const text = "Read before you write. ".repeat(100);
  await api.list({ name: "files", tools: TOOLS, about: { instructions: text, capabilities } });
  await api.respond(learnerQueries.discover, () => RANKED);
  expect((await api.client.discover({ intent: "open a document" })).instructions).toEqual([
    { server: "files", text: text.slice(0, 1200), shortened: true },
  ]);
  expect(await api.client.discover({ intent: "files", limit: 1 })).toMatchObject({
    tools: [{ id: "files:read" }],
    instructions: [{ server: "files", text }],
    page: { total: 2, next: 1 },
  });
  const { tools, page } = await api.client.discover({ intent: "files", offset: 1 });
  expect([tools.map(({ id }) => id), page.next]).toEqual([["files:listFolders"], undefined]);
});
