// Analyses one large or slow program off the main thread.
import { parentPort, workerData } from "node:worker_threads";
import { parseJson } from "@reprise/util/json";
import { analyze, type AnalysisRequest } from "./analyze.ts";

// Both cross threads as text, which is faster than a structured clone and keeps exact integers.
const request = parseJson(workerData as string) as unknown as AnalysisRequest;
parentPort!.postMessage(JSON.stringify(analyze(request)));
