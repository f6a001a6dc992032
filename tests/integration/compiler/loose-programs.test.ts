// No program of the corpora is refused, though every tool declares the tightest schemas that are true of it.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_LIMITS, type Program } from "@reprise/contracts";
import { analyze, checkSchemas, directoryOf } from "@reprise/services/analyzer";
import fc from "fast-check";
import { expect, test } from "vitest";
import PROGRAMS from "../runs/fixtures/programs.js";
import { SERVERS } from "./support/memory-lab.ts";
import { runPlainly } from "./support/plain-node.ts";
import { ARGS, programOf, statements } from "./support/programs.ts";

const closed = (...names: string[]) => ({
  type: "object",
  properties: Object.fromEntries(names.map((name) => [name, {}])),
  additionalProperties: false,
});
const needing = (...required: string[]) => ({ type: "object", required });
const USER = closed("id", "name", "age", "salary", "active", "team");
const SCHEMAS = {
  users: [needing(), { type: "array", items: USER }],
  user: [needing("id"), USER],
  "get-user": [needing("id"), USER],
  get: [needing("key"), closed("value")],
  echo: [needing(), closed("value")],
  say: [needing("text")],
  page: [needing(), closed("items", "next")],
  big: [needing("bytes"), { type: "string" }],
  "chart.render": [needing(), { type: "array" }],
  set: [needing("key"), closed("ok", "count")],
  append: [needing("key"), closed("length", "count")],
  delete: [needing("key"), closed("removed")],
  fail: [needing()],
  reject: [needing()],
};

const servers = SERVERS.map((server) => ({
  ...server,
  tools: Object.entries(SCHEMAS).map(([name, [inputSchema, outputSchema]]) => ({
    ...server.tools[0],
    id: `${server.name}:${name}`,
    name,
    inputSchema,
    outputSchema,
  })),
}));
const directory = directoryOf(servers, []);
const tools = new Map(servers.flatMap((server) => server.tools).map((tool) => [tool.id, tool]));

function errorsOf(program: Program | string) {
  const given = typeof program === "string" ? { kind: "code" as const, code: program } : program;
  const result = analyze({ program: given, limits: DEFAULT_LIMITS, directory });
  if (result.kind === "refused") throw new Error(result.error.message);
  return checkSchemas(result.uses, tools).filter(({ severity }) => severity === "error");
}

test("the schemas are in force", () => {
  expect(errorsOf("await mcp.lab.get({}); return (await mcp.lab.users())[0].email;")).toHaveLength(2);
});

test.each(Object.entries(PROGRAMS))("the program %s", (_name, entry) => {
  expect(errorsOf(entry.code ?? entry)).toEqual([]);
});

const folder = join(import.meta.dirname, "fixtures");
const fixtures = globSync("*/*.{js,ts,json}", { cwd: folder }).filter((file) => !file.includes("error."));

test.each(fixtures)("the fixture %s", (file) => {
  const text = readFileSync(join(folder, file), "utf8");
  expect(errorsOf(file.endsWith(".json") ? { kind: "tasks", tasks: JSON.parse(text) } : text)).toEqual([]);
});

/** Makes each field that a tool's result lacks throw when the program reads it. */
const STRICT_RESULTS = `const strict = (result) => new Proxy(result, {
  get(target, key) {
    if (typeof key === "string" && !(key in target) && !["then", "toJSON"].includes(key)) throw new Error("lacks " + key);
    return target[key];
  },
});
const { lab } = mcp;
mcp = { lab: new Proxy({}, { get: (_, tool) => (input) => lab[tool](input).then(strict) }) };`;

// These are drawn with no regard for the tools' results, so some do have mistakes.
test("a random program is refused only if Node cannot complete it without a field that is not there", async () => {
  const programs = fc.sample(statements, { seed: 1, numRuns: 400 }).map(programOf);
  const refused = programs.filter((code) => errorsOf(code).length > 0);
  expect(refused.length).toBeGreaterThan(0);
  for (const code of refused) {
    const { ending } = await runPlainly(`${STRICT_RESULTS}\n${code}`, ARGS);
    expect(ending, code).toMatchObject({ error: { message: expect.stringMatching(/^(lacks|no) /) } });
  }
});
