import { workerData } from "node:worker_threads";
import { serveRequests } from "../jobs/serve-requests.ts";
import { loadOnnxModel, type OnnxModelOptions } from "./onnx-model.ts";

let loading: ReturnType<typeof loadOnnxModel> | undefined;

serveRequests(async (text: string) => {
  const encode = await (loading ??= loadOnnxModel(workerData as OnnxModelOptions));
  return encode(text);
});
