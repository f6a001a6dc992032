import { until } from "@reprise/testing";
import { describe, expect, test, vi } from "vitest";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { sharedSystem } from "../../support/shared.ts";
import { OPERATOR_KEY, WAIT } from "../../support/system.ts";
import { issueKey } from "../../support/tenants.ts";

const WRITE = `return await mcp.gated.append({ key: "k", value: 1 });`;
const LOOP = `for (let i = 0; i < 8; i++) await mcp.gated.append({ key: "k", value: i });`;
const [HTTP_2025, STDIO_2025, , , HTTP_2026, STDIO_2026] = CLIENTS;

const entering = (content) => vi.fn(() => ({ action: "accept", content }));

/** Approves the decision's own calls, whatever follows them. */
const approvingOne = (rest = {}) =>
  vi.fn(({ requestedSchema }) => {
    const decision = requestedSchema.properties.decision.enum.find((name) => /^approve( only|$)/.test(name));
    return { action: "accept", content: { decision, ...rest } };
  });

const system = await sharedSystem();

const keyOf = async (role) => (await issueKey(system.client, role)).key;

describe.each([STDIO_2025, HTTP_2026, STDIO_2026])("over $over, revision $revision", (kind) => {
  const executeFor = async (person, code, options?) =>
    (await connect(system, kind, { person, ...options })).execute(code);

  test("the person sees the real call and approves it, and it happens once", async () => {
    const person = entering({ decision: "approve" });
    const run = await executeFor(person, `await mcp.lab.set({ key: "before" }); ${WRITE}`);
    expect([run.result, system.lab.writes.map(({ tool }) => tool)]).toEqual([
      { length: 1 },
      ["set", "append"],
    ]);
    expect(person.mock.calls.map(([form]) => form.message)).toEqual([
      `This call needs approval.\nAsked by: operator, in run ${run.id}\n\ngated:append  line 1\n  key: "k"\n  value: 1\n\n` +
        `"Calls like this" are those of gated:append for which this holds: ` +
        `args.key == "k" && args.all(name, name in ["key", "value"])`,
    ]);
  });

  test("declining rejects the call", async () => {
    const run = await executeFor(() => ({ action: "decline" }), WRITE);
    expect([run.error.name, system.lab.writes]).toEqual(["PermissionError", []]);
  });

  test.each([{ action: "cancel" }, { action: "accept", content: {} }])(
    "%j decides nothing",
    async (result) => {
      const run = await executeFor(() => result, WRITE);
      expect([run.status, system.lab.writes]).toEqual(["waiting", []]);
      expect(run.next).toContain(`reprise watch ${run.id}`);
    },
  );

  test("with an agent's key nobody is asked", async () => {
    const person = entering({ decision: "approve" });
    const run = await executeFor(person, WRITE, { key: await keyOf("agent") });
    expect([run.status, person.mock.calls]).toEqual(["waiting", []]);
  });

  test("one grant covers a loop", async () => {
    const person = approvingOne({ grant: 7 });
    expect((await executeFor(person, LOOP)).status).toBe("completed");
    expect([person.mock.calls.length, system.lab.writes.length]).toEqual([1, 8]);
  });

  test("calls that are left out ask again, and the others do not", async () => {
    const person = approvingOne();
    person.mockReturnValueOnce({ action: "accept", content: { decision: "approve all 8", leaveOut: "7" } });
    await executeFor(person, LOOP);
    expect([person.mock.calls.length, system.lab.writes.length]).toEqual([2, 8]);
    expect(person.mock.calls[1][0].message).toMatch(/it was left out.*value: 6/s);
  });

  test("many decisions in a row never cost the agent its handle", async () => {
    const { execute, control } = await connect(system, kind, { person: approvingOne() });
    const { id } = await execute(LOOP);
    expect([(await control(id, "wait")).status, system.lab.writes.length]).toEqual(["completed", 8]);
  });

  test("a question is a form, and an answer that does not fit leaves it open", async () => {
    const choice = `return await ask.human({ question: "How many?", choices: [1, 2] });`;
    expect((await executeFor(entering({ answer: "2" }), choice)).result).toBe(2);
    const list = `return await ask.human({ question: "Which?", schema: { type: "array" } });`;
    const run = await executeFor(entering({ answer: "none" }), list);
    expect([run.status, run.next]).toEqual(["waiting", expect.stringContaining("answer was not taken")]);
  });
});

test("over HTTP, revision 2025-11-25 has no way to ask, so the terminal command is given", async () => {
  const person = entering({ decision: "approve" });
  const run = await (await connect(system, HTTP_2025, { person })).execute(WRITE);
  expect([run.next, person.mock.calls]).toEqual([expect.stringContaining("reprise watch"), []]);
});

describe("a form on stdio, revision 2025-11-25", () => {
  async function shownTo(person) {
    const agent = await connect(system, STDIO_2025, { person, waitMs: 100 });
    const { id } = await agent.execute(WRITE);
    await until(async () => (await agent.control(id, "wait")) && person.mock.calls.length > 0);
    return { ...agent, id };
  }

  test("outlives the call: the agent gets a handle, and a late answer counts", async () => {
    const answer = Promise.withResolvers();
    const person = vi.fn(() => answer.promise);
    const { id, control } = await shownTo(person);
    expect((await control(id, "wait")).next).toContain("has not answered yet");
    answer.resolve({ action: "accept", content: { decision: "approve" } });
    expect((await system.client.run(id, { waitMs: 60_000, until: "ended" })).result).toEqual({ length: 1 });
    expect(person).toHaveBeenCalledOnce();
  });

  test("is withdrawn when the decision is made at a terminal", async () => {
    const person = vi.fn(() => new Promise(() => {}));
    const { id, control } = await shownTo(person);
    const { pending } = await system.client.run(id);
    await system.client.decide(id, pending[0].id, { action: "reject" }, WAIT);
    await control(id, "wait");
    await until(() => person.mock.calls[0][1].aborted);
  });
});

describe("the state of revision 2026-07-28", () => {
  async function post(params, key = OPERATOR_KEY) {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
    };
    const response = await fetch(`${system.client.url}/mcp`, {
      method: "POST",
      headers: {
        authorization: `Bearer ${key}`,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": "execute",
      },
      body: JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name: "execute", _meta, ...params },
      }),
    });
    return response.json();
  }

  test("is bound to its caller and its request, survives a restart, and has one effect", async () => {
    const request = { arguments: { code: WRITE } };
    const { requestState } = (await post(request)).result;
    const retry = {
      ...request,
      requestState,
      inputResponses: { decision: { action: "accept", content: { decision: "approve" } } },
    };
    const refused = [
      await post({ ...retry, requestState: requestState.replace("v1.", "v1.A") }),
      await post({ ...retry, arguments: { code: "return 1;" } }),
      await post(retry, await keyOf("approver")),
    ];
    expect([refused.map(({ error }) => error.code), system.lab.writes]).toEqual([
      [-32602, -32602, -32602],
      [],
    ]);
    expect((await post({ ...request, requestState })).result.resultType).toBe("input_required");
    await system.restart();
    const results = [await post(retry), await post(retry)].map(
      ({ result }) => result.structuredContent.result,
    );
    expect([results, system.lab.writes.length]).toEqual([[{ length: 1 }, { length: 1 }], 1]);
  });
});
