import { expect, test } from "vitest";
import { capabilitySignature, toolSignature } from "./index.ts";

const tool = (inputSchema, rest = {}) => ({ server: "s", name: "t", description: "", inputSchema, ...rest });
const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });

/** The type of a property, and the definitions that it needs. */
function typeOf(schema, root = {}) {
  const { text } = toolSignature(tool(object({ x: schema }, { required: ["x"], ...root })), 10_000);
  return text.replace("mcp.s.t(input: { x: ", "").replace(" }): Promise<unknown>", "");
}

test("a tool reads as a program would call it", () => {
  const read = {
    server: "my files",
    name: "read-file",
    description: "Reads a file.\n  Or */ part of one.",
    inputSchema: object(
      {
        path: { type: "string" },
        "max-lines": { type: "integer", description: "At most", default: 10, minimum: 1 },
      },
      { required: ["path"] },
    ),
    outputSchema: object({ content: { type: "string" } }, { required: ["content"] }),
  };
  expect(toolSignature(read, 1000)).toEqual({
    shortened: false,
    text:
      "/** Reads a file. Or *\\/ part of one. */\n" +
      'mcp["my files"]["read-file"](input: { path: string; /** At most (default 10, minimum 1) */ "max-lines"?: number })' +
      ": Promise<{ content: string }>",
  });
});

test("with nothing required the input is optional, and with no output schema the value is unknown", () => {
  expect(toolSignature(tool(object({})), 1000).text).toBe("mcp.s.t(input?: {}): Promise<unknown>");
});

test.each([
  [{ type: ["string", "null"] }, "string | null"],
  [{ type: "string", nullable: true }, "string | null"],
  [{ enum: ["a", 1, null] }, '"a" | 1 | null'],
  [{ const: false }, "false"],
  [{ type: "array", items: { anyOf: [{ type: "string" }, { type: "integer" }] } }, "(string | number)[]"],
  [{ type: "array" }, "unknown[]"],
  [{ prefixItems: [{ type: "string" }, { type: "number" }], items: false, minItems: 1 }, "[string, number?]"],
  [{ type: "array", items: [{ type: "string" }], minItems: 1 }, "[string, ...unknown[]]"],
  [{ type: "object" }, "Record<string, unknown>"],
  [{ type: "object", additionalProperties: { type: "number" } }, "{ [key: string]: number }"],
  [
    object({ a: { type: "string" } }, { additionalProperties: { type: "number" } }),
    "{ a?: string; [key: string]: unknown }",
  ],
  [{ allOf: [object({ a: true }), object({ b: false })] }, "{ a?: unknown } & { b?: never }"],
  [
    { type: "object", oneOf: [object({ a: true }), object({ b: true })] },
    "{ a?: unknown } | { b?: unknown }",
  ],
  [{ type: "text" }, "unknown"],
])("%j is %s", (schema, type) => {
  expect(typeOf(schema)).toBe(type);
});

test("references give finite, named types, and a remote one is not followed", () => {
  const node = object({ children: { type: "array", items: { $ref: "#/definitions/node" } } });
  expect(typeOf({ $ref: "#/definitions/node" }, { definitions: { node } })).toBe(
    "Node\ntype Node = { children?: Node[] };",
  );
  expect(typeOf({ $ref: "#/$defs/a~1b" }, { $defs: { "a/b": { type: "string" } } })).toBe(
    "AB\ntype AB = string;",
  );
  expect(typeOf({ $ref: "#/$defs/a" }, { $defs: { a: { $ref: "#/$defs/a" } } })).toBe("A\ntype A = unknown;");
  expect(typeOf({ $ref: "https://schemas.example/user.json" })).toBe("unknown");
  expect(typeOf({ $ref: "#/constructor" })).toBe("unknown");
  expect(toolSignature(tool(object({ next: { $ref: "#" } })), 1000).text).toBe(
    "mcp.s.t(input?: TInput): Promise<unknown>\ntype TInput = { next?: TInput };",
  );
});

test("a signature that is too long loses comments, then depth, before it loses its fields", () => {
  const described = { type: "string", description: "word ".repeat(100) };
  const fields = (schema) => object(Object.fromEntries([..."abcdefgh"].map((name) => [name, schema])));
  const large = tool(fields(fields(described)));
  const within = (chars) => toolSignature(large, chars);
  expect(within(100_000).shortened).toBe(false);
  expect(within(1500)).toEqual({
    shortened: true,
    text: expect.stringContaining("h?: { a?: string; b?: string"),
  });
  expect(within(400).text).toContain("h?: Record<string, unknown> }");
  expect(within(10).text).toBe("mcp.s.t(input?: Record<string, unknown>): Promise<unknown>");
});

test("a capability shows whether it writes, and what no parameter changes", () => {
  const capability = { name: "move", intent: "rename", parameters: [] };
  expect(capabilitySignature({ ...capability, canWrite: false })).toContain("/** rename (Only reads.) */");
  expect(capabilitySignature({ ...capability, canWrite: true, fixedTexts: ["a.txt", "*/b"] })).toContain(
    '/** rename (Can write. Fixed in its code: "a.txt", "*\\/b") */',
  );
});

test("a capability shows its parameters and their defaults", () => {
  const parameters = [
    { name: "id", type: "number" },
    { name: "tags", type: "array", default: ["a"] },
    { name: "limit", type: "number", optional: true },
  ];
  expect(capabilitySignature({ name: "find_user", intent: "find a user", parameters })).toBe(
    '/** find a user */\ncapabilities.find_user(input: { id: number; /** default ["a"] */ tags?: unknown[]; limit?: number }): Promise<unknown>',
  );
});
