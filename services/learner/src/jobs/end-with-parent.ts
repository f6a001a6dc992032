import { Worker } from "node:worker_threads";

/** A pipe from the parent that carries nothing. It closes however the parent ends, even by SIGKILL. */
export const PARENT_PIPE_FD = 4;

const WATCH_PIPE = `
  const { Socket } = process.getBuiltinModule("node:net");
  const end = () => process.kill(process.pid, "SIGKILL");
  new Socket({ fd: ${PARENT_PIPE_FD}, writable: false }).on("error", end).on("close", end).resume();
`;

/** It watches from a thread of its own, since the main one may be in a long computation. */
export function endWithParent(): void {
  new Worker(WATCH_PIPE, { eval: true, execArgv: [] }).unref();
}
