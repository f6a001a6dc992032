import { learnerQueries, predictionQueries } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { startTestGateway } from "../fixtures/test-gateway.ts";
import { searchByWords } from "./word-search.ts";

const toolOf = (name, description, verdict = "allow") => {
  const inputSchema = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
  return {
    id: `files:${name}`,
    server: "files",
    name,
    description,
    inputSchema,
    effect: "read",
    verdict,
    digest: "",
  };
};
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

let it;
const list = (server) =>
  it.context.control.catalogue.update("default", () => ({
    type: "server.listed",
    server: { status: "up", parallel: true, tools: [], ...server },
  }));

beforeEach(async () => {
  it = await startTestGateway();
  await list({ name: "files", tools: TOOLS });
});
afterEach(() => it.stop());

test("it waits for a learner that is starting, passes on what it says, and adds signatures", async () => {
  const found = it.client.discover({ intent: "open a document" });
  await until(() => it.gateway.activeRequests() === 1);
  await it.respond(learnerQueries.discover, () => RANKED);
  const signature = "/** Reads a file */\nmcp.files.read(input: { path: string }): Promise<unknown>";
  expect(await found).toEqual({
    ...RANKED,
    tools: [{ ...RANKED.tools[1], signature, effect: "read", verdict: "allow" }],
  });
});

test("with the learner away it searches by words, and says so and which servers are down", async () => {
  const stop = await it.respond(learnerQueries.discover, () => RANKED);
  await it.client.discover({ intent: "anything" });
  await stop();
  await list({ name: "crm", status: "down", problem: "It exited." });
  const { tools, notice, suggestion } = await it.client.discover({
    intent: "list the folder",
    suggest: true,
  });
  expect([tools[0].id, suggestion]).toEqual(["files:listFolders", undefined]);
  expect(tools.map(({ id }) => id)).not.toContain("files:wipe");
  expect(notice).toMatch(/learner is away.* The server crm is down. It exited./);
});

test("a server that is still starting is not called down", async () => {
  await it.respond(learnerQueries.discover, () => RANKED);
  await list({ name: "crm", status: "down", starting: true, problem: "It is still starting." });
  expect((await it.client.discover({ intent: "customers" })).notice).toContain(
    "crm is still starting, so ask",
  );
});

test("a search that finds nothing names the servers", async () => {
  await it.respond(learnerQueries.discover, () => ({ ...RANKED, tools: [] }));
  expect((await it.client.discover({ intent: "x" })).notice).toBe(
    "A server's name also finds its tools: files.",
  );
});

test("it adds a suggestion on request", async () => {
  const suggestion = { tasks: [], missing: [], code: "", confidence: 0, rationale: "none", alternatives: [] };
  await it.respond(learnerQueries.discover, () => RANKED);
  await it.respond(predictionQueries.suggest, () => suggestion);
  expect((await it.client.discover({ intent: "x", suggest: true })).suggestion).toEqual(suggestion);
});

test("the tools and their types need no learner", async () => {
  expect((await it.client.tools()).servers[0].tools).toEqual(TOOLS);
  expect((await it.send("GET", "/v1/types")).body.declarations).toContain(
    "read(input: { path: string }): Promise<unknown>;",
  );
});

test.each([
  ["the weather", ["get_weather", "the news"]],
  ["天气怎么样", ["查询天气"]],
  ["Größe", ["größe"]],
  ["(.*", []],
])("a search for %s finds %j", (query, found) => {
  const names = ["the news", "get_weather", "查询天气", "größe"];
  const results = searchByWords(query, names, (name) => ({
    name: name.includes(" ") ? "" : name,
    text: name,
  }));
  expect(results.map(({ item }) => item)).toEqual(found);
});
