import { parseConfig } from "@reprise/config";
import { createLogger } from "@reprise/platform/logging";
import { afterAll, beforeAll, expect, test } from "vitest";
import { modelOrSkip } from "../fixtures/real-model.ts";
import { Embedder } from "./embedder.ts";
import { dot32 } from "./vectors.ts";

const embedderOf = (embeddings) =>
  new Embedder({ ...parseConfig({ learning: { embeddings } }), logger: createLogger("silent") });

let embedder;
beforeAll(() => void (embedder = embedderOf({})));
afterAll(() => embedder.stop());

test("the default model puts paraphrases together, and takes any text", async (context) => {
  await modelOrSkip(context);
  const texts = [
    "Is it going to rain?",
    "weather forecast",
    "delete a branch",
    "",
    "\0\ud800",
    "word ".repeat(50_000),
  ];
  const vectors = await embedder.embed(texts, "bulk");
  for (const vector of vectors)
    expect([vector.length, dot32(vector, vector)]).toEqual([384, expect.closeTo(1)]);
  expect(dot32(vectors[0], vectors[1])).toBeGreaterThan(dot32(vectors[0], vectors[2]) + 0.3);
});

test("a query goes ahead of bulk work that came first", async (context) => {
  await modelOrSkip(context);
  const finished = [];
  const embed = (text, priority) => embedder.embed([text], priority).then(() => finished.push(text));
  await Promise.all([
    embed("one", "bulk"),
    embed("two", "bulk"),
    embed("three", "bulk"),
    embed("query", "query"),
  ]);
  expect(finished).toEqual(["one", "query", "two", "three"]);
});

test("a folder without a model gives no vectors, and says why", async () => {
  const broken = embedderOf({ folder: import.meta.dirname });
  expect(await broken.embed(["a"], "query")).toBeUndefined();
  expect(broken.problem).toContain("holds none of onnx/model_quantized.onnx");
  await broken.stop();
});
