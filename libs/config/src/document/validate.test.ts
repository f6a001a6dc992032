import { expect, test } from "vitest";
import { configOf } from "../load/config.ts";

const read = (data: object, env: Record<string, string>) =>
  configOf({ data, placeOf: (path) => ({ path }) }, { cwd: "/project", env });

test("a variable can give a number, and stays text where text is wanted", () => {
  const data = {
    quotas: { requestsPerMinute: "${N}" },
    learning: { embeddings: { toolThreshold: "${UNSET:-0.3}" } },
    mcpServers: { a: { command: "a", args: ["${N}"], timeoutMs: "${N}" } },
  };
  expect(read(data, { N: "0600" })).toMatchObject({
    quotas: { requestsPerMinute: 600 },
    learning: { embeddings: { toolThreshold: 0.3 } },
    mcpServers: { a: { args: ["0600"], timeoutMs: 600 } },
  });
});

test.each(["", "1.000", "1,000", "10 MB", "0"])("%j is not a quota", (N) => {
  expect(() => read({ quotas: { storedBytes: "${N}" } }, { N })).toThrow("quotas.storedBytes: ");
});
