import { getPriority, setPriority } from "node:os";
import { parentPort } from "node:worker_threads";
import { codeOf, messageWithCauses } from "@reprise/util/errors";
import type { WorkerReply } from "./worker-client.ts";

/** A third of the share of an ordinary thread. */
const NICENESS = 5;

/** Learning yields the processor to runs. Only on Linux is a priority the thread's own rather than the process's. */
function lowerPriority(): void {
  if (process.platform !== "linux") return;
  try {
    setPriority(Math.max(getPriority(), NICENESS));
  } catch {
    // Some sandboxes forbid it, and the work is the same at any priority.
  }
}

/** The worker's side of a `WorkerClient`. Short work that queries wait for must not be starved, and is `urgent`. */
export function serveRequests<Request, Reply>(
  handle: (request: Request) => Promise<Reply> | Reply,
  { urgent = false }: { urgent?: boolean } = {},
): void {
  if (!urgent) lowerPriority();
  const send = (message: WorkerReply<Reply>): void => parentPort?.postMessage(message);
  parentPort?.on("message", async ({ id, request }: { id: number; request: Request }) => {
    try {
      send({ id, reply: await handle(request) });
    } catch (error) {
      send({ id, error: { message: messageWithCauses(error), code: codeOf(error) } });
    }
  });
}
