// Analyses one large or slow program off the main thread.
import { parentPort, workerData } from "node:worker_threads";
import { analyse, type AnalysisRequest } from "./analyse.ts";

// As text, the result crosses threads faster than as a structure.
parentPort!.postMessage(JSON.stringify(analyse(workerData as AnalysisRequest)));
