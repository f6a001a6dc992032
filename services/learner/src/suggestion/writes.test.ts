// What a draft may do with a tool that writes: what it is given, and when it runs.
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { askAmong, execute, needs } from "../fixtures/drafts.ts";
import { tool } from "../fixtures/samples.ts";

const text = { type: "string" };
const write = (id, description, required, optional = {}) =>
  tool(id, description, {
    effect: "write",
    inputSchema: { ...needs(required), properties: { ...required, ...optional } },
  });
const read = (id, description, required) =>
  tool(id, description, { inputSchema: needs(required), outputSchema: needs({ content: text }) });
const [SEARCH, READ, WRITE] = ["fs:search_files", "fs:read_file", "fs:write_file"];
const TOOLS = [
  read(SEARCH, "Search for files by pattern", { pattern: text }),
  read(READ, "Read a file", { path: text }),
  write(WRITE, "Write a file", { path: text, content: text }, { mode: { enum: ["append", "replace"] } }),
  write("git:add", "Stage changes", { files: text }),
  write("git:commit", "Commit to the repository", { message: text }),
  read("git:status", "Show the status", {}),
  write("db:purge_rows", "Purge rows", {}, { filter: text }),
  write("db:list_tables", "List the tables", {}),
  write("db:get_schema", "Get the schema", {}),
];

/** Each run is `[intent, ...calls]`. Every call is linked to the next. */
function ask(intent, runs = [], rest = {}) {
  const nearRuns = runs.map(([said, ...calls]) => ({ intent: said, calls }));
  const history = nearRuns.map(({ intent: said, calls }) => {
    const tools = [...new Set(calls.map((call) => call.tool))];
    return { intent: said, tools, links: tools.slice(1).map((to, at) => [tools[at], to]) };
  });
  return askAmong(TOOLS, intent, { history, nearRuns, ...rest });
}
const taskOf = ({ tasks }, id) => tasks.find((task) => task.tool === id);
const missingOf = ({ missing }, task) =>
  missing.filter((gap) => gap.task === task).map((gap) => gap.argument);
const waits = ({ tasks }) => tasks.map(({ id, dependsOn }) => [id, ...dependsOn]);

const copying = (n, { written = `text ${n}`, extra = {} } = {}) => [
  `read the file a${n}.txt and write it to the file b${n}.txt`,
  { tool: READ, args: { path: `a${n}.txt` }, result: { content: `text ${n}` } },
  { tool: WRITE, args: { path: `b${n}.txt`, content: written, ...extra } },
];
const [COPY] = copying(9);

describe("a write's arguments", () => {
  it("are not taken from a result that has a field of the same name", () => {
    const draft = ask("search for files by pattern, then write the result to a file");
    expect(taskOf(draft, WRITE)).toMatchObject({ dependsOn: ["searchFiles"] });
    expect(missingOf(draft, "writeFile")).toEqual(["path", "content"]);
  });

  it("are filled in as runs with the same words have shown", () => {
    const draft = ask(COPY, [copying(1), copying(2)]);
    expect(draft.tasks.map(({ args }) => args)).toEqual([
      { path: "a9.txt" },
      { path: "b9.txt", content: { $ref: "readFile.content" } },
    ]);
    expect(draft.code).not.toContain("throw");
  });

  it.each([
    ["one run", COPY, [copying(1)]],
    ["runs that disagree", COPY, [copying(1), copying(2), copying(3, { written: "TEXT 3" })]],
    ["runs that wrote in a loop", COPY, [1, 2].map((n) => [...copying(n), copying(n)[2]])],
    ["an intent with a word more", COPY.replace("write it", "write it reversed"), [copying(1), copying(2)]],
  ])("take no result on the word of %s", (_, intent, runs) => {
    expect(missingOf(ask(intent, runs), "writeFile")).toContain("content");
  });

  it("include an optional one that past runs gave, which keeps the task list from running", () => {
    const draft = ask(
      COPY,
      [1, 2].map((n) => copying(n, { extra: { mode: "append" } })),
    );
    expect(missingOf(draft, "writeFile")).toEqual(["mode"]);
    expect(taskOf(draft, WRITE).args.mode).toEqual({ $ref: "FILL IN" });
  });

  it("are not a word of the intent that one run happened to write", () => {
    const run = ["write done to the file", { tool: WRITE, args: { path: "log", content: "done" } }];
    expect(missingOf(ask(run[0], [run]), "writeFile")).toEqual(["path", "content"]);
  });

  it("that are all known do not let a task list start while another task's are missing", () => {
    const runs = [1, 2].map((n) => [
      `stage a${n}.txt and commit`,
      { tool: "git:add", args: { files: [`a${n}.txt`] } },
      { tool: "git:commit", args: { message: `Add ${n}` } },
    ]);
    expect(ask("stage a9.txt and commit", runs).tasks.map(({ args }) => args)).toEqual([
      { files: ["a9.txt"] },
      { message: { $ref: "FILL IN" } },
    ]);
  });

  it("are not all left out just because they may be", () => {
    expect(missingOf(ask("purge the old rows"), "purgeRows")).toEqual(["filter"]);
  });

  it("never come from a guess, and an unfinished draft calls nothing", async () => {
    const run = fc.record({
      n: fc.nat(3),
      isChanged: fc.boolean(),
      word: fc.constantFrom("", "", " sorted"),
    });
    const word = fc.constantFrom("", " sorted", " append", " twice");
    let flows = 0;
    const property = fc.asyncProperty(fc.array(run, { maxLength: 5 }), word, async (specs, asked) => {
      const runs = specs.map(({ n, isChanged, word: said }) => {
        const [intent, ...calls] = copying(n, isChanged ? { written: "other" } : {});
        return [intent + said, ...calls];
      });
      const alike = specs.filter((spec) => spec.word === asked);
      const isShown = alike.every(({ isChanged }) => !isChanged) && new Set(alike.map(({ n }) => n)).size > 1;
      const answer = ask(COPY + asked, runs);
      for (const draft of [answer, ...answer.alternatives].filter((each) => taskOf(each, WRITE))) {
        const { path, content, mode } = taskOf(draft, WRITE).args;
        const absent = missingOf(draft, "writeFile");
        if (!absent.includes("path")) expect([path, alike.length > 1]).toEqual(["b9.txt", true]);
        if (!absent.includes("mode")) expect(mode).toBeUndefined();
        if (!absent.includes("content")) {
          expect([content, isShown]).toEqual([{ $ref: "readFile.content" }, true]);
          flows += 1;
        }
        if (draft.missing.length === 0) continue;
        const calls = [];
        const empty = Object.fromEntries(draft.tasks.map(({ id }) => [id, {}]));
        await expect(execute(draft.code, empty, (id) => calls.push(id))).rejects.toThrow("Fill in");
        expect(calls).toEqual([]);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
    expect(flows).toBeGreaterThan(0);
  });
});

describe("order", () => {
  it("follows the intent for writes, and for a read after them", () => {
    const draft = ask("write a file, stage changes, commit to the repository and show the status");
    expect(waits(draft)).toEqual([
      ["writeFile"],
      ["add", "writeFile"],
      ["commit", "add"],
      ["status", "commit"],
    ]);
    expect(draft.code).not.toContain("Promise.all");
  });

  it.each([
    "commit to the repository, after you stage changes",
    "before you commit to the repository, stage changes",
  ])("reads %j the other way round", (intent) =>
    expect(waits(ask(intent))).toEqual([["add"], ["commit", "add"]]),
  );

  it("follows past runs where the intent does not say", () => {
    const history = [{ intent: "commit my work", tools: ["git:add", "git:commit"], links: [] }];
    expect(waits(ask("commit my work", [], { history }))).toEqual([["add"], ["commit", "add"]]);
  });

  it("leaves look-ups side by side, even if their server gives no hints", () => {
    expect(waits(ask("list the tables and get the schema"))).toEqual([["listTables"], ["getSchema"]]);
  });
});

it("puts a capability that covers part of the intent behind a whole draft, and says what it lacks", () => {
  const capability = { name: "peek", intent: "read a file", tools: [READ], parameters: [], score: 0.92 };
  const answer = ask("read a file and commit to the repository", [], { capabilities: [capability] });
  expect(answer.tasks.map((task) => task.tool)).toEqual([READ, "git:commit"]);
  const offer = answer.alternatives.find((each) => each.capability);
  expect(offer.confidence).toBeLessThan(0.67);
  expect(offer.rationale).toContain("It seems to leave out git:commit");
});

it("trusts a capability for its own intent, though it has tools that it seldom calls", () => {
  const tools = TOOLS.map(({ id }) => id);
  const capabilities = [{ name: "look", intent: "show the status", tools, parameters: [], score: 1 }];
  expect(ask("show the status", [], { capabilities })).toMatchObject({ capability: "look", confidence: 1 });
});

it("offers nothing on little evidence, and says so", () => {
  expect(
    ask("tidy up whatever pattern seems odd, rotate credentials, notify owners, archive tickets"),
  ).toMatchObject({
    tasks: [],
    confidence: 0,
    rationale: expect.stringContaining("too little evidence"),
  });
});
