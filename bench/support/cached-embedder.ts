// The default model, with its vectors kept between runs in the system's temporary folder.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fetchModel } from "../../services/learner/src/embedding/model-cache.ts";
import { loadOnnxModel } from "../../services/learner/src/embedding/onnx-model.ts";
import { embeddedText, embedToolTexts } from "../../services/learner/src/embedding/tool-vectors.ts";
import { unit } from "../../services/learner/src/embedding/vectors.ts";
import { toolText } from "../../services/learner/src/text/tool-text.ts";
import type { SetTool } from "./task-set.ts";

const MODEL = "Xenova/all-MiniLM-L6-v2";
const CACHE_FILE = join(tmpdir(), "reprise-bench-minilm.jsonl");

const lines = existsSync(CACHE_FILE) ? readFileSync(CACHE_FILE, "utf8").trim().split("\n") : [];
const cache = new Map(lines.map((line) => JSON.parse(line) as [text: string, base64: string]));
let model: Awaited<ReturnType<typeof loadOnnxModel>> | undefined;

async function vectorOf(text: string): Promise<Float32Array> {
  if (!cache.has(text)) {
    const options = { env: process.env, signal: new AbortController().signal, onProgress: console.error };
    model ??= await loadOnnxModel({ folder: await fetchModel(MODEL, options), pooling: "mean" });
    cache.set(text, Buffer.from(unit(await model(text)).buffer).toString("base64"));
    appendFileSync(CACHE_FILE, `${JSON.stringify([text, cache.get(text)])}\n`);
  }
  return new Float32Array(new Uint8Array(Buffer.from(cache.get(text)!, "base64")).buffer);
}

export async function embed(texts: readonly string[]): Promise<Float32Array[]> {
  const vectors = [];
  for (const text of texts) vectors.push(await vectorOf(text));
  return vectors;
}

export async function withVectors<Item extends { intent: string }>(
  items: readonly Item[],
): Promise<(Item & { vector: Float32Array })[]> {
  const vectors = await embed(items.map(({ intent }) => intent));
  return items.map((item, at) => ({ ...item, vector: vectors[at]! }));
}

export async function embedTools(
  tools: readonly SetTool[],
): Promise<(SetTool & { text: string; vector: Float32Array })[]> {
  const vectors = (await embedToolTexts(tools.map(embeddedText), embed))!;
  return tools.map((tool, at) => ({ ...tool, text: toolText(tool), vector: vectors[at]! }));
}
