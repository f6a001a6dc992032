import { expect, test } from "vitest";
import { z } from "zod";
import { keyRequest } from "./http/api.ts";
import { serverRequest } from "./http/registration.ts";
import { parseRequest } from "./validation.ts";

const url = "https://example.com";
const either = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("a") }),
  z.object({ kind: z.literal("b") }),
]);

test.each<[z.ZodType, unknown, string]>([
  [z.int(), 1e30, "This number is too large."],
  [z.int(), 1.5, "Expected a whole number."],
  [z.number().positive(), 0, "Expected more than 0."],
  [z.object({ id: z.string() }), {}, "id: It is missing. Expected text."],
  [either, { kind: "c" }, 'kind: Expected "a" or "b".'],
  [keyRequest, { role: "boss" }, 'role: Expected "agent", "approver", or "admin".'],
  [keyRequest, { role: "agent", name: " ", days: 1 }, 'name: It cannot be empty. There is no key "days".'],
  [serverRequest, { url, concurrency: 300 }, "concurrency: Expected at most 256."],
  [
    serverRequest,
    { url, headers: { "X Key": "secret" } },
    `headers["X Key"]: This name cannot be used. A header's name has only letters, digits and marks such as - and _, 128 at most.`,
  ],
])("a fault is told in plain words: %#", (schema, value, words) => {
  expect(() => parseRequest(schema, value, "request")).toThrow(
    expect.objectContaining({ message: `Invalid request. ${words}` }),
  );
});
