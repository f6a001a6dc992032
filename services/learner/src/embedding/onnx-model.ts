import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import { env, InferenceSession, Tensor } from "onnxruntime-web";
import { MODEL_FILES } from "./model-cache.ts";
import { addScaled32 } from "./vectors.ts";

/** Time grows with length, and the start of a description or an intent says what it is about. */
const TOKENS_MAX = 128;

export interface OnnxModelOptions {
  readonly folder: string;
  readonly pooling: "mean" | "cls";
}

function readJson(file: string): object {
  return JSON.parse(readFileSync(file, "utf8")) as object;
}

function pool({ data, dims }: Tensor, pooling: OnnxModelOptions["pooling"]): Float32Array {
  const values = data as Float32Array;
  const width = dims.at(-1) ?? 0;
  const sum = values.slice(0, width);
  if (pooling === "cls") return sum;
  for (let start = width; start < values.length; start += width)
    addScaled32(sum, 1, values.subarray(start, start + width));
  return sum;
}

/** One text at a time: padding would waste work, and a quantized model's output depends on the rest of its batch. */
export async function loadOnnxModel({
  folder,
  pooling,
}: OnnxModelOptions): Promise<(text: string) => Promise<Float32Array>> {
  const file = MODEL_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));
  if (!file) throw new Error(`${folder} holds none of ${MODEL_FILES.join(", ")}`);
  const settings = join(folder, "tokenizer_config.json");
  const tokenizer = new Tokenizer(
    readJson(join(folder, "tokenizer.json")),
    existsSync(settings) ? readJson(settings) : {},
  );
  // A second thread makes a short text no quicker, and spins while it waits.
  env.wasm.numThreads = 1;
  env.logLevel = "error";
  const session = await InferenceSession.create(readFileSync(file));

  return async (text) => {
    const all: number[] = tokenizer.encode(text).ids;
    const ids = all.length > TOKENS_MAX ? [...all.slice(0, TOKENS_MAX - 1), ...all.slice(-1)] : all;
    const input = (name: string): Tensor => {
      const values = name === "input_ids" ? ids : ids.map(() => (name === "attention_mask" ? 1 : 0));
      return new Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
    };
    const outputs = await session.run(
      Object.fromEntries(session.inputNames.map((name) => [name, input(name)])),
    );
    const output = outputs["sentence_embedding"] ?? outputs[session.outputNames[0] ?? ""];
    if (!output) throw new Error(`${file} has no output`);
    return pool(output, pooling);
  };
}
