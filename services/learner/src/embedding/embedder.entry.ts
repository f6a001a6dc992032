import { serveRequests } from "../jobs/serve-requests.ts";
import { loadOnnxModel, type OnnxModelOptions } from "./onnx-model.ts";

const options = JSON.parse(process.argv[2] ?? "") as OnnxModelOptions;
let loading: ReturnType<typeof loadOnnxModel> | undefined;

serveRequests(async (text: string) => {
  const encode = await (loading ??= loadOnnxModel(options));
  return encode(text);
});
