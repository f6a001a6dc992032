import { capability, controlTopics, defaultsOf, lineageOf } from "@reprise/contracts";
import { describe, expect, test } from "vitest";
import { extractFromRun } from "../episodes/extraction.ts";
import { traceOf } from "../fixtures/samples.ts";
import { generalize } from "../programs/generalize.ts";
import { TenantView } from "../projection/tenant-view.ts";
import { countedRunsOf } from "./counted-runs.ts";

const code = (id) => `return (await mcp.hr.get({ id: ${id} })).name.trim();`;
const { fingerprint, parameters } = generalize(code(1), {});
const who = capability.parse({
  name: "who",
  version: 1,
  intent: "",
  code: code("args.id"),
  tools: ["hr:get"],
  parameters,
  status: "active",
  fromRun: "run-0",
  fingerprints: [fingerprint, generalize("return 1;", {}).fingerprint],
});

const TYPE_ERROR = { name: "TypeError", message: "Cannot read properties of undefined (reading 'trim')" };
const answered = (args, result) => ({ tool: "hr:get", within: "1", args, result });
const erred = (args, message, status = "failed") => ({
  ...answered(args),
  status,
  error: { name: "ToolError", message },
});

/** A run that calls `who` once, and fails with it. */
function called(args, calls, error = calls.at(-1)?.error, rest = {}) {
  const use = { id: "1", name: "who", version: 1, args, outcome: error ? "threw" : "returned", error };
  return { status: error ? "failed" : "completed", error, calls, capabilities: [use], ...rest };
}
const worked = (id) => called({ id }, [answered({ id }, { name: "Ana" })]);
const toolError = (args, message, status) =>
  called(args, [erred({ ...defaultsOf(parameters), ...args }, message, status)]);
const cutShort = (name, rest) => ({
  status: "failed",
  error: { name, message: "It ended." },
  capabilities: [{ id: "1", name: "who", version: 1, args: {} }],
  ...rest,
});

function record(runs, { deletedAt = new Map(), numbering = new Map(), stored = (episode) => episode } = {}) {
  const view = new TenantView("t", "");
  for (const [i, run] of runs.entries()) {
    const { episode } = extractFromRun(traceOf(run), generalize(run.code ?? "", {}));
    view.add(stored({ ...episode, position: i + 1 }));
  }
  return countedRunsOf(view, who, { deletedAt, numbering });
}
const successes = (...args) => record(...args).map(({ success }) => success);

describe("a failure", () => {
  const LONG = JSON.rawJSON("9007199254740993");
  const declined = { name: "Error", message: "Declined." };

  test.each([
    ["an id that the tool names", toolError({ id: 99 }, "Utilisateur 99 introuvable")],
    ["a 64-bit id that the tool names", toolError({ id: LONG }, "no user 9007199254740993")],
    ["an id that is not found", toolError({ id: 99 }, "404 Not Found")],
    ["an id that worked and has been deleted", toolError({ id: 2 }, "User 2 does not exist")],
    ["an id within a path", called({ id: 99 }, [erred({ path: "/users/99" }, "Not found")])],
    [
      "an id with an empty answer",
      called({ id: 99 }, [answered({ id: 99 }, { id: 99, user: null })], TYPE_ERROR),
    ],
    ["an id that the code looks up in vain", called({ id: 99 }, [answered({}, { name: "Bé" })], TYPE_ERROR)],
    ["arguments that a schema refuses", toolError({ id: -1 }, "id: too small", "unsent")],
    ["a misspelt key in an object", called({ filter: { nmae: "a" } }, [], TYPE_ERROR)],
    ["a rejected call", toolError({}, "It was rejected.", "rejected")],
    ["a narrow permission set", toolError({}, "It is not allowed.", "denied")],
    ["a rejected doubt", called({}, [], declined, { answers: [{ action: "reject" }] })],
    ["a person's answer", called({}, [], declined, { answers: [{ action: "answer", value: "no" }] })],
    [
      "an approver's edit",
      {
        ...called({}, [erred({ id: 77 }, "no user 77")]),
        answers: [{ action: "approve", args: [{ id: 77 }] }],
      },
    ],
    ["an abort", cutShort("AbortError", { status: "aborted" })],
    ["a limit that the caller set", cutShort("LimitError", { setsLimits: true })],
    ["the caller's own error", cutShort("Error")],
    [
      "the same program, sent with a wrong id",
      { code: code(99), status: "failed", calls: [erred({ id: 99 }, "no user 99")] },
    ],
  ])("is left out for %s", (_, run) => expect(successes([worked(2), run])).toEqual([true]));

  test.each([
    ["its defaults", toolError({}, "404 Not Found")],
    ["an id that has worked", toolError({ id: 2 }, "404 Not Found")],
    ["a new id, if the error is not about it", toolError({ id: 3 }, "Something broke")],
    ["a new id, in an outage", toolError({ id: 3 }, "Fetching 3 gave HTTP 503")],
    [
      "a new id, if the result has another shape",
      called({ id: 3 }, [answered({ id: 3 }, { fullName: "Bé" })], TYPE_ERROR),
    ],
    [
      "a new id that the failed call did not carry",
      called({ id: 3 }, [erred({ table: "staff" }, "No such table")]),
    ],
    [
      "a new id, if something else is gone",
      called({ id: 3 }, [answered({ key: "rates" }, null)], TYPE_ERROR),
    ],
    ["its own error", called({ id: 2 }, [answered({ id: 2 }, { name: "Ana" })], TYPE_ERROR)],
    ["an error that it only caught", called({}, [erred({ id: 1 }, "Something broke")], null)],
    ["a limit that it passed", cutShort("LimitError")],
  ])("counts with %s", (_, run) => expect(successes([worked(2), run])).toEqual([true, false]));

  test("stays the caller's when the id comes to exist later", () => {
    expect(successes([toolError({ id: 99 }, "no user 99"), worked(99)])).toEqual([true]);
  });
});

test("the record holds its own program's runs, and not those of one that agreed with it", () => {
  expect(successes([{ code: code(5) }, { code: "return 1;" }, worked(2)])).toEqual([true, true]);
});

test("a call that worked counts, and for its own time, whatever then becomes of the run", () => {
  const { calls, capabilities } = worked(2);
  const run = {
    status: "failed",
    calls: [...calls, { tool: "mail:send", status: "rejected" }],
    capabilities: [{ ...capabilities[0], startedAt: 5, durationMs: 3 }],
  };
  expect(record([run])).toEqual([{ at: 5, durationMs: 3, success: true }]);
});

test("calls of a deleted capability do not pass to the next that has its name", () => {
  const at = (endedAt) => ({ ...worked(2), endedAt });
  expect(record([at(10), at(30)], { deletedAt: new Map([["who", 20]]) })).toMatchObject([{ at: 30 }]);
});

test("episodes that were stored without attempts still count", () => {
  const stored = (episode) => ({
    ...episode,
    capabilityAttempts: undefined,
    failedCapabilities: episode.success ? [] : ["who"],
  });
  const runs = [worked(2), toolError({}, "Broken"), toolError({}, "No.", "rejected")];
  expect(successes(runs, { stored })).toEqual([true, false]);
});

test("a capability that an earlier release edited is version 1, and keeps the calls that had other numbers", () => {
  const stored = { type: "capability.defined", capability: { ...who, version: 3 } };
  expect(controlTopics.capabilities.event.parse(stored).capability.version).toBe(1);
  const callAt = (startedAt) => {
    const run = worked(1);
    return { ...run, capabilities: [{ ...run.capabilities[0], version: 2, startedAt }] };
  };
  const numbering = new Map([[lineageOf(who), { last: 2, secondAt: 100 }]]);
  expect(record([callAt(50), callAt(150)], { numbering }).map(({ at }) => at)).toEqual([50]);
});
