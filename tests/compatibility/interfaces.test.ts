import { describe, expect, test } from "vitest";
import { interfaceBreaks } from "./interface-breaks.ts";
import { currentInterfaces, type Interfaces, readSnapshot } from "./interfaces.ts";

const snapshot = readSnapshot();

test("no route, command, flag, configuration key or MCP tool has changed in a way that breaks its users", async () => {
  expect(interfaceBreaks(snapshot, await currentInterfaces())).toEqual([]);
});

/** The snapshot with one value set, or without it. */
function edited(path: readonly string[], value?: unknown): Interfaces {
  const copy = structuredClone(snapshot);
  const parent = path.slice(0, -1).reduce((node, key) => node[key], copy);
  if (value === undefined) delete parent[path.at(-1)];
  else parent[path.at(-1)] = value;
  return copy;
}

const RUNS = ["openapi", "paths", "/v1/runs"];
const JSON_FIELDS = ["content", "application/json", "schema", "properties"];

describe.each([
  ["POST /v1/runs", [...RUNS, "post"]],
  ["POST /v1/runs body.intent", [...RUNS, "post", "requestBody", ...JSON_FIELDS, "intent"]],
  ["GET /v1/runs reply 200", [...RUNS, "get", "responses", "200"]],
  ["GET /v1/runs reply 200.next", [...RUNS, "get", "responses", "200", ...JSON_FIELDS, "next"]],
  ["reply Problem", ["openapi", "components", "responses", "Problem"]],
  ["reprise doctor", ["cli", "reprise doctor"]],
  ["reprise.--json", ["cli", "reprise", "properties", "--json"]],
  ["reprise run.--fusion", ["cli", "reprise run", "properties", "--fusion"]],
  ["configuration limits", ["config", "limits"]],
  ["configuration mcpServers.*.cwd", ["config", "mcpServers", "additionalProperties", "properties", "cwd"]],
  ["MCP tool control", ["mcp", "control"]],
  ["MCP tool execute.code", ["mcp", "execute", "properties", "code"]],
])("%s", (place, path) => {
  test("cannot be removed", () => {
    expect(interfaceBreaks(snapshot, edited(path))).toEqual([`${place}: is gone`]);
  });

  test("could be added", () => {
    expect(interfaceBreaks(edited(path), snapshot)).toEqual([]);
  });
});

test("a route may need less of a role, and not more", () => {
  const stricter = edited([...RUNS, "get", "x-role"], "admin");
  expect(interfaceBreaks(snapshot, stricter)).toEqual(["GET /v1/runs: now needs the role admin"]);
  expect(interfaceBreaks(stricter, snapshot)).toEqual([]);
});

test("a route may gain parameters, and not lose them", () => {
  const bare = edited([...RUNS, "get", "parameters"], []);
  expect(interfaceBreaks(snapshot, bare)).toContain("GET /v1/runs parameters.cursor: is gone");
  expect(interfaceBreaks(bare, snapshot)).toEqual([]);
});

test("a route that took no body cannot come to need one", () => {
  const bare = edited(["openapi", "paths", "/v1/tenants", "post", "requestBody"]);
  expect(interfaceBreaks(bare, snapshot)).toEqual(["POST /v1/tenants: now needs a body"]);
});
