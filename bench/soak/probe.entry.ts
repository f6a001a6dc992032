// Loaded into each process of the soak. On SIGUSR2 it collects garbage, and prints what the main thread still holds.
import { isMainThread } from "node:worker_threads";

const LEAK_BYTES = 8 * 2 ** 20;
const leaked: Buffer[] = [];

function report(): void {
  if (process.env.SOAK_LEAK) leaked.push(Buffer.alloc(LEAK_BYTES, 1));
  // Only this kind also gives back the room that the heap has taken for its own speed.
  gc?.({ type: "major", execution: "sync", flavor: "last-resort" });
  const { heapUsed, external } = process.memoryUsage();
  console.log(`live bytes ${heapUsed + external}`);
}

if (isMainThread) process.on("SIGUSR2", report);
