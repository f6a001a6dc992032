import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "./fixtures/compile.ts";
import { declarationsOf, toolSignature } from "./index.ts";

const SEED = 20261225;

const toolOf = (name, inputSchema, outputSchema?) => ({
  server: "s",
  name,
  description: name,
  inputSchema,
  outputSchema,
});
const declare = (tools) => declarationsOf([{ name: "s", tools }], []);

test("a program type-checks against the declarations, by every spelling that works at run time", () => {
  const user = { type: "object", properties: { name: { type: "string" } }, required: ["name"] };
  const byId = { type: "object", properties: { id: { type: "integer" } }, required: ["id"] };
  const tools = ["get-user", "list-events", "list_events", "new"].map((name) => toolOf(name, byId, user));
  const capabilities = [{ name: "greet", intent: "", parameters: [{ name: "who", type: "string" }] }];
  const program = `
    const names: string[] = [(await mcp["my-cal"]["get-user"]({ id: 1 })).name, (await mcp.myCal.get_user({ id: 1 })).name];
    await mcp.my_cal.new({ id: 1 });
    const whole = await mcp.myCal.getUser({ id: 1 }, { raw: true });
    names.push(whole.content[0].type, whole.structuredContent!.name, (await mcp.myCal.getUser({ id: 1 }, {})).name);
    names.push((await Promise.all([{ id: 1 }].map(mcp.myCal.getUser)))[0].name);
    // @ts-expect-error no such option
    await mcp.myCal.getUser({ id: 1 }, { timeout: 1 });
    await mcp.cap.greet({ who: names[0] });
    const choice: "a" | "b" = await ask.human({ question: "Which?", choices: ["a", "b"] });
    // @ts-expect-error a wrong type
    await mcp.myCal.getUser({ id: "1" });
    // @ts-expect-error it could be either of two tools
    await mcp.myCal.listEvents({ id: 1 });
    export {};`;
  expect(
    compile({
      "types.d.ts": declarationsOf([{ name: "my-cal", tools }], capabilities),
      "program.ts": program,
    }),
  ).toEqual([]);
});

test("one bad schema harms no other tool", () => {
  let deep = {};
  for (let level = 0; level < 20_000; level++) deep = { anyOf: [deep, { items: {} }] };
  const twice = (index) => ({
    allOf: [
      { $ref: `#/$defs/${index + 1}` },
      { anyOf: [{ $ref: `#/$defs/${index + 1}` }, { type: "null" }] },
    ],
  });
  const doubling = { $ref: "#/$defs/0", $defs: Array.from({ length: 300 }, (_, index) => twice(index)) };
  const either = (index) => ({
    anyOf: ["a", "b", "c"].map((name) => ({ properties: { [name + index]: true } })),
  });
  const product = { allOf: Array.from({ length: 30 }, (_, index) => either(index)) };
  const nonsense = {
    type: 7,
    properties: [1],
    required: "all",
    enum: {},
    items: "x",
    $ref: "#/%",
    anyOf: [null],
  };
  const good = { properties: { id: { type: "number" } } };
  const types = declare(
    [deep, doubling, product, nonsense, good].map((schema, index) => toolOf(`t${index}`, schema)),
  );
  expect(types).toContain("t4(input?: { id?: number }): Promise<unknown>;");
  expect(compile({ "types.d.ts": types })).toEqual([]);
});

const awkward = fc.constantFrom(
  "a",
  "b",
  "new",
  "a-b",
  "*/",
  "\u2028",
  "__proto__",
  "",
  "1",
  '"',
  "Promise",
  "陈",
);
const kinds = fc.constantFrom("string", "number", "integer", "boolean", "null", "array", "object");

function schemas(names, references) {
  const scalar = fc.oneof(names, fc.integer({ min: -1, max: 1 }), fc.boolean(), fc.constant(null));
  const { schema } = fc.letrec((tie) => {
    const list = fc.array(tie("schema"), { minLength: 1, maxLength: 3 });
    const some = (keywords) => fc.record(keywords, { requiredKeys: ["type"] });
    return {
      schema: fc.oneof(
        { maxDepth: 3 },
        fc.record({ type: fc.oneof(kinds, fc.uniqueArray(kinds, { minLength: 1 })), description: awkward }),
        fc.record({ enum: fc.uniqueArray(scalar, { minLength: 1, maxLength: 3 }) }),
        ...references.map(($ref) => fc.constant({ $ref })),
        ...["anyOf", "oneOf", "allOf"].map((keyword) => fc.record({ [keyword]: list })),
        some({ type: fc.constant("array"), items: tie("schema"), prefixItems: list, minItems: fc.nat(2) }),
        some({
          type: fc.constant("object"),
          properties: fc.dictionary(names, tie("schema"), { maxKeys: 3 }),
          required: fc.uniqueArray(names, { maxLength: 2 }),
          additionalProperties: fc.oneof(fc.boolean(), tie("schema")),
        }),
      ),
    };
  });
  return schema;
}

test("any schema gives declarations that compile, and a signature within its bound", () => {
  const schema = schemas(awkward, ["#", "#/$defs/a", "#/$defs/Promise", "#/$defs/none"]);
  const documents = fc
    .tuple(schema, schema, schema)
    .map(([root, a, other]) => ({ ...root, $defs: { a, Promise: other } }));
  const tools = fc
    .sample(fc.tuple(awkward, documents, documents), { seed: SEED, numRuns: process.env.LONG ? 400 : 100 })
    .map(([name, input, output], index) => toolOf(name + (index < 20 ? "" : index), input, output));
  expect(compile({ "types.d.ts": declare(tools) })).toEqual([]);
  expect(tools.filter((tool) => toolSignature(tool, 200).text.length > 200)).toEqual([]);
});

test("a value that fits a schema has the schema's type", () => {
  const names = fc.constantFrom("a", "b");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom("a", "b", 0, 1, true, null),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(names, tie("value")),
    ),
  }));
  const values = fc.sample(value, { seed: SEED, numRuns: 60 });
  const ajv = new Ajv2020({ strict: false });
  const all = fc.sample(schemas(names, []), { seed: SEED, numRuns: process.env.LONG ? 300 : 60 });
  // Through a variable, since a literal may not carry properties that its type does not list.
  const checks = all.flatMap((schema, index) =>
    values
      .filter((one) => ajv.validate(schema, one))
      .slice(0, 5)
      .map((one) => `fits<Awaited<ReturnType<typeof mcp.s.t${index}>>>(exactly(${JSON.stringify(one)}));`),
  );
  const program = `
    type Mutable<T> = { -readonly [K in keyof T]: Mutable<T[K]> };
    declare function exactly<const T>(value: T): Mutable<NoInfer<T>>;
    declare function fits<T>(value: T): void;
    ${checks.join("\n")}`;
  const types = declare(all.map((schema, index) => toolOf(`t${index}`, {}, schema)));
  // TypeScript also objects when a value has none of a type's optional properties, which says nothing about truth.
  const objections = compile({ "types.d.ts": types, "program.ts": program }).filter(
    (one) => !one.includes("no properties in common"),
  );
  expect(checks.length).toBeGreaterThan((all.length * 8) / 3);
  expect(objections).toEqual([]);
});
