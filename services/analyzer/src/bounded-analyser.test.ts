import { DEFAULT_LIMITS } from "@reprise/contracts";
import { expect, test } from "vitest";
import { analyse } from "./analyse.ts";
import { BoundedAnalyser, DEFAULT_BUDGET } from "./bounded-analyser.ts";

const request = (code: string) => ({
  program: { kind: "code" as const, code },
  limits: DEFAULT_LIMITS,
  directory: { servers: [], capabilities: [] },
});
const { signal } = new AbortController();

test("a worker gives what the main thread would", async () => {
  const given = request("return [1, 2].map((n: number) => n * 2);");
  const analyser = new BoundedAnalyser({ ...DEFAULT_BUDGET, inlineChars: 0 });
  expect(await analyser.analyse(given, signal)).toEqual(analyse(given));
});

test("a program that makes the parser backtrack without end is refused, and the next is analysed", async () => {
  const analyser = new BoundedAnalyser({ ...DEFAULT_BUDGET, inlineMs: 50, workerMs: 1_000 });
  const result = await analyser.analyse(request(`${"f < (a = ".repeat(60)}1${")".repeat(60)}`), signal);
  expect(result).toMatchObject({
    error: { name: "LimitError", message: expect.stringContaining("takes more than") },
  });
  expect(analyse(request("const f = (a = (b) => b) => a; return f()(1);")).kind).toBe("analysed");
});

test("the size limit counts bytes, and is checked before parsing", async () => {
  const result = await new BoundedAnalyser().analyse(request("é(".repeat(400_000)), signal);
  expect(result).toMatchObject({
    error: { name: "LimitError", message: expect.stringContaining("limits.sourceBytes") },
  });
});
