// Calls that take more than one request: tasks, rounds without a question, and pages that a person must visit.
import type { Question } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { describe, expect, it, vi } from "vitest";
import { valueOf } from "./fixtures/test-toolbox.ts";
import { said } from "./fixtures/mock-server.ts";
import { TRANSPORTS_AND_ERAS, failure, openScripted } from "./fixtures/scripted-server.ts";

const TASK_TOOL = {
  "tools/list": () => ({ tools: [{ name: "work", execution: { taskSupport: "required" } }] }),
};
const FORM = { message: "Which?", requestedSchema: { type: "object" } };
const task = (status: string, rest: object = {}) => ({ taskId: "t", status, pollInterval: 1, ...rest });
const visitTo = (url: string) =>
  failure({ code: -32042, message: "Connect first", data: { elicitations: [{ mode: "url", url }] } });

// No vi.fn here: Vitest clears every mock when any test starts.
describe.concurrent.each(TRANSPORTS_AND_ERAS)("over %s in %s", (wire, era) => {
  const created = () =>
    era === "2025" ? { task: task("working") } : task("working", { resultType: "task" });

  it("a task is followed to its end, through a question, and cancelled when it is given up", async ({
    onTestFinished: onFinished,
  }) => {
    const { call, scripts, heard } = await openScripted(
      wire,
      era,
      { ...TASK_TOOL, "tools/call": created },
      { onFinished },
    );
    const answer = () => heard()[0]?.result ?? heard("tasks/update")[0]?.params?.inputResponses;
    const inputRequests = era === "2026" ? { q: { method: "elicitation/create", params: FORM } } : null;
    let questions = 0;
    const ask = async () => (questions++, { n: 1 });
    scripts["tasks/update"] = scripts["tasks/cancel"] = () => ({});
    scripts["tasks/get"] = () =>
      answer() ? task("completed", { result: said("done") }) : task("input_required", { inputRequests });
    scripts["tasks/result"] = async (_request, send) => {
      send(JSON.stringify({ jsonrpc: "2.0", id: "q", method: "elicitation/create", params: FORM }));
      return until(() => answer() && said("done"));
    };

    expect(await call("mock:work", {}, { ask })).toEqual(valueOf("done"));
    expect(questions).toBe(1);
    expect(JSON.stringify(answer())).toContain('{"action":"accept","content":{"n":1}}');
    expect(heard("tools/call").map(({ text }) => text)).toEqual([
      expect.stringContaining(era === "2025" ? '"task":{}' : '"io.modelcontextprotocol/tasks":{}'),
    ]);

    const error = { code: -32603, message: "Disk full" };
    scripts["tasks/get"] = () => task("failed", { error });
    scripts["tasks/result"] = () => failure(error);
    expect(await call("mock:work")).toEqual({ kind: "error", message: "Disk full" });
    scripts["tasks/get"] = () => task("cancelled");
    expect(await call("mock:work")).toMatchObject({ kind: "unknown" });
    expect(heard("tasks/cancel")).toEqual([]);

    const cancel = new AbortController();
    scripts["tasks/get"] = () => (cancel.abort(), task("working"));
    expect(await call("mock:work", {}, { signal: cancel.signal })).toMatchObject({ kind: "unknown" });
    await until(() => heard("tasks/cancel")[0]?.params?.taskId === "t");

    scripts["tasks/get"] = () => failure({ code: -32602, message: "Task expired" });
    expect(await call("mock:work")).toEqual({
      kind: "unknown",
      reason: expect.stringContaining("Task expired"),
    });
  });

  it("error -32042: a person is shown the page, and the call is made again", async ({
    onTestFinished: onFinished,
  }) => {
    const { call, scripts, heard } = await openScripted(wire, era, {}, { onFinished });
    const asked: Question[] = [];
    let sends = 0;
    const ask = async (question: Question) => (asked.push(question), true);
    const beforeSend = async () => void sends++;
    scripts["tools/call"] = () => (asked.length > 0 ? said("done") : visitTo("https://crm.example/connect"));

    expect(await call("mock:work")).toEqual({
      kind: "error",
      message: "Connect first\nThe server wants a person to open https://crm.example/connect first.",
    });
    expect(await call("mock:work", {}, { ask, beforeSend })).toEqual(valueOf("done"));
    expect(sends).toBe(2);
    scripts["tools/call"] = () => visitTo("file:///tmp/run.sh");
    expect(await call("mock:work", {}, { ask })).toMatchObject({
      message: expect.stringContaining("not http"),
    });
    const question = expect.stringContaining("Open https://crm.example/connect");
    expect(asked).toEqual([{ question, schema: { type: "boolean" } }]);
    expect(heard("tools/call")).toHaveLength(4);
  });
});

it("a task that never ends is cancelled at the ceiling, on a stateful server too", async () => {
  const scripts = {
    ...TASK_TOOL,
    "tools/call": () => ({ task: task("working") }),
    "tasks/get": () => task("working"),
  };
  const entry = { stateful: true, timeoutMs: 1000, maxTimeoutMs: 1000 };
  const { call, heard } = await openScripted("json", "2025", scripts, { entry });

  expect(await call("mock:work")).toEqual({ kind: "unknown", reason: expect.stringContaining("1000 ms") });
  expect(heard("tools/call")[0]?.params?.task).toEqual({});
  await until(() => heard("tasks/cancel").length === 1);
});

describe("input_required", () => {
  it("with only a state is asked again, with pauses, until the time-out", async () => {
    const entry = { timeoutMs: 1500 };
    const { call, scripts, heard } = await openScripted("json", "2026", {}, { entry });
    const waiting = { resultType: "input_required", requestState: "s", inputRequests: null };

    scripts["tools/call"] = ({ params }) => (params?.requestState === "s" ? said("done") : waiting);
    expect(await call("mock:work")).toEqual(valueOf("done"));
    scripts["tools/call"] = () => waiting;
    expect(await call("mock:work")).toEqual({ kind: "unknown", reason: expect.stringContaining("1500 ms") });
    expect(heard("tools/call").length).toBeLessThanOrEqual(2 + 3);
  });

  it("shows a person a web address, and no other kind", async () => {
    const { call, scripts } = await openScripted("json", "2026");
    const page = (url: string) => ({
      method: "elicitation/create",
      params: { mode: "url", message: "Pay", url },
    });
    const inputRequests = { web: page("https://pay.example/1"), script: page("javascript:alert(1)") };
    const ask = vi.fn(async () => true);
    scripts["tools/call"] = ({ params }) =>
      params?.inputResponses
        ? { structuredContent: params.inputResponses }
        : { resultType: "input_required", inputRequests };

    expect(await call("mock:work", {}, { ask })).toEqual(
      valueOf({ web: { action: "accept" }, script: { action: "decline" } }),
    );
    expect(ask).toHaveBeenCalledOnce();
  });
});
