import { createWriteStream, existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { proxiedFetch } from "@reprise/util/proxy";

/** In order of preference. */
export const MODEL_FILES = [
  "onnx/model_quantized.onnx",
  "onnx/model.onnx",
  "model_quantized.onnx",
  "model.onnx",
];

const MODEL_NAME = /^[\w][\w.-]*(\/[\w][\w.-]*)?$/;
const STALL_TIMEOUT_MS = 20_000;
const ABANDONED_AFTER_MS = 24 * 3_600_000;
const PROGRESS_STEP_PERCENT = 10;

interface FetchOptions {
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
  readonly onProgress: (message: string) => void;
}

/** Gives false if the hub has no such file. */
async function download(
  model: string,
  file: string,
  folder: string,
  options: FetchOptions,
): Promise<boolean> {
  const { env, signal, onProgress } = options;
  const hub = (env["HF_ENDPOINT"] || "https://huggingface.co").replace(/\/+$/, "");
  const stalled = new AbortController();
  const watchdog = setTimeout(() => stalled.abort(new Error(`${hub} stopped answering`)), STALL_TIMEOUT_MS);
  try {
    const response = await proxiedFetch(`${hub}/${model}/resolve/main/${file}`, {
      signal: AbortSignal.any([signal, stalled.signal]),
      headers: env["HF_TOKEN"] ? { authorization: `Bearer ${env["HF_TOKEN"]}` } : {},
    });
    if (!response.ok || !response.body) {
      await response.body?.cancel();
      if (response.status === 404) return false;
      throw new Error(`${hub} answered ${response.status} for ${file}`);
    }
    const totalBytes = Number(response.headers.get("content-length"));
    const reporting = async function* (chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
      let bytes = 0;
      let shown = -PROGRESS_STEP_PERCENT;
      for await (const chunk of chunks) {
        watchdog.refresh();
        bytes += chunk.length;
        const percent = Math.floor((100 * bytes) / totalBytes);
        if (file.endsWith(".onnx") && totalBytes > 0 && percent >= shown + PROGRESS_STEP_PERCENT) {
          shown = percent - (percent % PROGRESS_STEP_PERCENT);
          onProgress(`Fetching ${model}: ${percent}% of ${Math.ceil(totalBytes / 1e6)} MB`);
        }
        yield chunk;
      }
    };
    await mkdir(dirname(join(folder, file)), { recursive: true });
    await pipeline(response.body, reporting, createWriteStream(join(folder, file)));
    return true;
  } finally {
    clearTimeout(watchdog);
  }
}

async function downloadAll(model: string, folder: string, options: FetchOptions): Promise<void> {
  if (!(await download(model, "tokenizer.json", folder, options)))
    throw new Error("it has no tokenizer.json");
  await download(model, "tokenizer_config.json", folder, options);
  for (const file of MODEL_FILES) if (await download(model, file, folder, options)) return;
  throw new Error("it has no ONNX file");
}

/** Removes what killed processes left of their downloads. */
async function sweep(folder: string): Promise<void> {
  for (const name of await readdir(dirname(folder))) {
    if (!name.startsWith(`${basename(folder)}.partial-`)) continue;
    const path = join(dirname(folder), name);
    const changedAt = (await stat(path).catch(() => undefined))?.mtimeMs ?? Date.now();
    if (Date.now() - changedAt > ABANDONED_AFTER_MS) await rm(path, { recursive: true, force: true });
  }
}

/** The model's folder in the user's cache. It appears by one rename, so it is either whole or absent. */
export async function fetchModel(model: string, options: FetchOptions): Promise<string> {
  if (!MODEL_NAME.test(model)) throw new Error("that is not a model's name; a path goes under `folder`");
  const cache = options.env["XDG_CACHE_HOME"] || join(homedir(), ".cache");
  const folder = join(cache, "reprise", "models", model.replace("/", "--"));
  if (existsSync(folder)) return folder;
  await mkdir(dirname(folder), { recursive: true });
  await sweep(folder);
  const partial = await mkdtemp(`${folder}.partial-`);
  try {
    await downloadAll(model, partial, options);
    await rename(partial, folder);
  } catch (error) {
    // Another process may have finished first.
    if (!existsSync(folder)) throw error;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
  return folder;
}
