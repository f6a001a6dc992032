// Whole programs through every service, against what plain Node gives.
import { Lab } from "@reprise/testing";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { resultOf } from "../../../libs/upstream/src/call/call-value.ts";
import { startSystem } from "../../support/system.ts";
import PROGRAMS from "./fixtures/programs.js";

const AsyncFunction = (async () => {}).constructor;
const asJson = (value) => JSON.parse(JSON.stringify(value) ?? "null");

async function runPlainly(code, args) {
  const lab = new Lab();
  const logs = [];
  const toolOf =
    (_, tool) =>
    async (input = {}) => {
      const result = resultOf(asJson(await lab.call(tool, asJson(input))), { tool: {} }, Infinity);
      if (result.kind === "value") return result.value;
      throw Object.assign(new Error(result.message), { name: "ToolError" });
    };
  const program = AsyncFunction("mcp", "args", "console", `"use strict";\n${code}`);
  const ending = await program({ lab: new Proxy({}, { get: toolOf }) }, args, {
    log: (line) => logs.push(line),
  }).then(
    (result) => ({ result: asJson(result) }),
    ({ name, message }) => ({ error: { name, message } }),
  );
  return { ...ending, writes: lab.writes, logs };
}

describe.each([
  { resumes: "0", fusions: ["none", "sequential", "full"] },
  { resumes: "1", fusions: ["full"] },
])("with REPRISE_FORCE_RESUME=$resumes", ({ resumes, fusions }) => {
  let system;
  beforeAll(async () => {
    vi.stubEnv("REPRISE_FORCE_RESUME", resumes);
    system = await startSystem();
    vi.unstubAllEnvs();
  });
  afterAll(() => system.stop());

  test.each(Object.entries(PROGRAMS))("%s", async (_name, entry) => {
    const { code, plain = code, args } = typeof entry === "string" ? { code: entry } : entry;
    const expected = await runPlainly(plain, args);
    for (const fusion of fusions) {
      system.lab.reset();
      const { result, error, logs } = await system.run(code, { args, options: { fusion } });
      const ending = error ? { error: { name: error.name, message: error.message } } : { result };
      expect({ fusion, ...ending, writes: system.lab.writes, logs }).toEqual({ fusion, ...expected });
    }
  });

  test("the switch decides how often a run is claimed", async () => {
    const { id } = await system.run(`for (const value of [1, 2, 3]) await mcp.lab.set({ key: "k", value });`);
    const claims = (await system.client.events(id)).events.filter(({ type }) => type === "run.claimed");
    expect(claims).toHaveLength(resumes === "1" ? 4 : 1);
  });
});
