import { lowerPriority, serveRequests } from "../jobs/serve-requests.ts";
import { loadOnnxModel, type OnnxModelOptions } from "./onnx-model.ts";

const options = JSON.parse(process.argv[2] ?? "") as OnnxModelOptions;
let loading: ReturnType<typeof loadOnnxModel> | undefined;

serveRequests(async (text: string) => {
  // A search may be waiting for the model to load.
  const encode = await (loading ??= loadOnnxModel(options).finally(lowerPriority));
  return encode(text);
});
