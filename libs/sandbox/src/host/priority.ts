import { readdirSync } from "node:fs";
import { constants, setPriority } from "node:os";

/** On Linux each thread has a priority of its own, which the threads that it starts inherit. */
function threadsOf(pid: number): number[] {
  return process.platform === "linux" ? readdirSync(`/proc/${pid}/task`).map(Number) : [];
}

/** Leaves a child process only the CPU time that nothing else wants. It cannot be undone without privileges. */
export function lowerPriority(pid: number): void {
  setPriority(pid, constants.priority.PRIORITY_LOW);
  for (const thread of threadsOf(pid)) {
    try {
      setPriority(thread, constants.priority.PRIORITY_LOW);
    } catch {
      // It has ended since it was listed.
    }
  }
}
