// Puts an embedding model where the learner looks for it, under XDG_CACHE_HOME.
import { mkdirSync } from "node:fs";
import { fetchModel } from "../services/learner/src/embedding/model-cache.ts";

const [model = "none"] = process.argv.slice(2);
const { env } = process;

if (env["XDG_CACHE_HOME"]) mkdirSync(env["XDG_CACHE_HOME"], { recursive: true });
if (model !== "none") {
  await fetchModel(model, { env, signal: new AbortController().signal, onProgress: console.log });
}
