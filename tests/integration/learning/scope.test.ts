// The `tools` option and a tenant's default for it, through real runs.
import { SERVICE_NAMES } from "@reprise/server";
import { afterEach, expect, test } from "vitest";
import { remoteCli } from "../../support/cli.ts";
import { sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";

const INTENT = "list the employees";
/** The second call is worked out at run time, so only the executor can refuse it. */
const BOTH = `const attempt = (call) => call.then(() => "called", (error) => error.name);
  return [await attempt(mcp.lab.users({})), await attempt(mcp.lab["s" + "et"]({ key: "k", value: 1 }))];`;

const system = await sharedSystem({ services: SERVICE_NAMES });
const cli = remoteCli(system.client);
const setDefaults = (body) =>
  system.client.request("PUT", "/v1/defaults", { body, headers: { "if-match": "*" } });
const outcomes = async (request) => (await system.run(BOTH, request)).result;

afterEach(() => setDefaults({}));

test.each([
  [["lab:users"], ["called", "PermissionError"]],
  [["*:se*"], ["PermissionError", "called"]],
  [["lab"], ["called", "called"]],
  [[], ["PermissionError", "PermissionError"]],
  ["discovered", ["called", "PermissionError"]],
])("tools: %j gives %j", async (tools, expected) => {
  // A success with this intent would teach discovery both tools.
  const intent = tools === "discovered" ? INTENT : undefined;
  expect(await outcomes({ intent, options: { tools } })).toEqual(expected);
  expect(system.lab.calls).toHaveLength(expected.filter((each) => each === "called").length);
});

test("a tenant's default binds the runs that give no option, and no run that has started", async () => {
  const waiting = await system.run(`await ask.human({ question: "Go?" });\n${BOTH}`);
  await setDefaults({ tools: "discovered" });
  expect(await outcomes({ intent: INTENT })).toEqual(["called", "PermissionError"]);
  expect(await outcomes({ options: { tools: ["*"] } })).toEqual(["called", "called"]);
  expect((await system.run(BOTH)).error).toMatchObject({
    name: "ScopeError",
    message: expect.stringContaining("no intent"),
  });

  expect((await system.decide(waiting, { action: "answer", value: "yes" })).result).toEqual([
    "called",
    "called",
  ]);
});

test("a capability that is called by name has its own tools, and those of the ones that it calls", async () => {
  const save = async (name, code) => system.client.saveCapability({ run: (await system.run(code)).id, name });
  await save("inner", `return args.deep ? (await mcp.lab.users({})).length : 0;`);
  await save("outer", `return await capabilities.inner({ deep: args.deep });`);
  await setDefaults({ tools: "discovered" });
  const run = await system.client.submit({ capability: "outer", args: { deep: true } }, WAIT);
  expect(run.result).toBeGreaterThan(0);
});

test("the command line shows, sets and clears the default", async () => {
  const printed = (...args) => cli.printed("defaults", ...args);
  expect(await printed("--tools", "discovered")).toContain("discovered for its intent");
  expect(JSON.parse(await printed("--json"))).toEqual({ tools: "discovered", version: expect.any(String) });
  expect(await printed("--clear")).toBe("");
  const { version } = JSON.parse(await printed("--json"));
  expect(await printed("--tools", "lab:users,crm", "--if-version", version)).toContain("lab:users, crm");
  expect(await printed("--clear", "--force")).toContain("every tool");
});
