import { getPriority, setPriority } from "node:os";
import { codeOf, messageWithCauses } from "@reprise/util/errors";
import { endWithParent } from "./end-with-parent.ts";
import type { WorkerReply } from "./worker-client.ts";

/** A third of the share of an ordinary process. */
const NICENESS = 5;

/** For a worker with long work, which must yield the processor to runs. */
export function lowerPriority(): void {
  try {
    setPriority(Math.max(getPriority(), NICENESS));
  } catch {
    // Some sandboxes forbid it, and the work is the same at any priority.
  }
}

/** The worker's side of a `WorkerClient`. */
export function serveRequests<Request, Reply>(handle: (request: Request) => Promise<Reply> | Reply): void {
  // A terminal or a service manager signals every process at once, but the learner ends its workers in good order.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
  endWithParent();
  const send = (message: WorkerReply<Reply>): void => void process.send?.(message, () => {});
  process.on("message", async ({ id, request }: { id: number; request: Request }) => {
    try {
      send({ id, reply: await handle(request) });
    } catch (error) {
      send({ id, error: { message: messageWithCauses(error), code: codeOf(error) } });
    }
  });
}
