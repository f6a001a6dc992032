import { expect, test } from "vitest";
import { RecentSearches } from "./recent-searches.ts";

const KEY = { tenant: "t", id: "k" };
const JOB = {
  kind: "code",
  code: 'await mcp.git.gitLog(); await mcp.fs["write-file"](); await mcp.fs.stat();',
};

function gateway() {
  const searches = new RecentSearches();
  const search = (intent, ...ids) =>
    searches.noting(KEY, intent, async () => ({ tools: ids.map((id) => ({ id })) }));
  return { searches, search };
}

test("a run is tied to its key's search for the job, and not to one that filled a gap", async () => {
  const { searches, search } = gateway();
  await search("the weather", "sky:forecast");
  await search("save the log", "git:git_log");
  await search("write a file", "fs:write-file", "fs:stat");
  expect(searches.leadingTo(KEY, JOB).searchedFor).toBe("save the log");
  expect(searches.leadingTo(KEY, { kind: "tasks", tasks: [{ tool: "git:git_log" }] }).searchedFor).toBe(
    "save the log",
  );
  expect(
    searches.leadingTo(KEY, { kind: "code", code: "await mcp.mail.send()" }).searchedFor,
  ).toBeUndefined();
  for (const other of [{ id: "other" }, { tenant: "other" }])
    expect(searches.leadingTo({ ...KEY, ...other }, JOB).searchedFor).toBeUndefined();
});

test("a search after a run begins a new job, but asking for a tool by its id does not", async () => {
  const { searches, search } = gateway();
  await search("save the log", "git:git_log");
  searches.leadingTo(KEY, JOB);
  await search("fs:stat", "fs:stat");
  expect(searches.leadingTo(KEY, JOB).searchedFor).toBe("save the log");
  await search("count commits", "git:git_log");
  expect(searches.leadingTo(KEY, JOB).searchedFor).toBe("count commits");
});

test("a search is told of its tenant's run that has just ended", async () => {
  const { searches } = gateway();
  searches.noteEnd(KEY, "r1");
  const told = async (by) =>
    (await searches.noting(by, "x", async (afterRun) => ({ tools: [], afterRun }))).afterRun;
  expect([await told({ ...KEY, id: "other" }), await told({ ...KEY, tenant: "other" })]).toEqual([
    "r1",
    undefined,
  ]);
});

test("a run keeps the searches that found its tools, until an erasure forgets them", async () => {
  const { searches, search } = gateway();
  await search("the weather", "sky:forecast");
  await search("save the log", "git:git_log");
  await search("write a file", "fs:write-file");
  searches.forget("other");
  expect(searches.leadingTo(KEY, JOB).searches).toMatchObject([
    { query: "save the log", tools: ["git:git_log"] },
    { query: "write a file" },
  ]);
  searches.forget("t");
  expect(searches.leadingTo(KEY, JOB)).toEqual({});
});
