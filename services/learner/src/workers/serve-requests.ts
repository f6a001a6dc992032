import { constants, getPriority, setPriority } from "node:os";
import { parentPort } from "node:worker_threads";
import { codeOf, messageOf } from "../errors.ts";
import type { WorkerReply } from "./worker-client.ts";

/** Learning yields the processor to runs. Only on Linux is a priority the thread's own rather than the process's. */
function lowerPriority(): void {
  if (process.platform !== "linux") return;
  try {
    setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  } catch {
    // Some sandboxes forbid it, and the work is the same at any priority.
  }
}

/** The worker's side of a `WorkerClient`. */
export function serveRequests<Request, Reply>(handle: (request: Request) => Promise<Reply> | Reply): void {
  lowerPriority();
  const send = (message: WorkerReply<Reply>): void => parentPort?.postMessage(message);
  parentPort?.on("message", async ({ id, request }: { id: number; request: Request }) => {
    try {
      send({ id, reply: await handle(request) });
    } catch (error) {
      send({ id, error: { message: messageOf(error), code: codeOf(error) } });
    }
  });
}
