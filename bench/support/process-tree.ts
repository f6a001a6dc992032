// What a process and its descendants use, from Linux's /proc. Elsewhere no process is found.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const TICK_MS = 10;
const WINDOW_MS = 100;
const QUIET_CPU_MS = 20;

export const CAN_INSPECT: boolean = existsSync("/proc/self/stat");

interface Listed {
  readonly pid: number;
  readonly parent: number;
  /** With that of its children that have ended. */
  readonly cpuMs: number;
}

/** Empty if the process has gone. */
export function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

/** It counts the pages that processes share once for each. */
export function residentBytes(pid: number): number {
  return 1024 * Number(/^VmRSS:\s+(\d+)/m.exec(procFile(pid, "status"))?.[1] ?? 0);
}

function listed(pid: number): Listed {
  const stat = procFile(pid, "stat");
  // The name comes before the fields, in brackets, and may hold anything.
  const fields = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .map(Number);
  const ticks = fields.slice(11, 15).reduce((sum, each) => sum + each, 0);
  return { pid, parent: fields[1] ?? 0, cpuMs: ticks * TICK_MS };
}

/** The process itself comes first. */
export function processTree(root: number): Listed[] {
  if (!CAN_INSPECT) return [];
  const all = readdirSync("/proc").map(Number).filter(Number.isInteger).map(listed);
  const tree = all.filter(({ pid }) => pid === root);
  for (const { pid } of tree) tree.push(...all.filter(({ parent }) => parent === pid));
  return tree;
}

/** Of all that this process has started, and not its own. */
export function childrenCpuMs(): number {
  const [, ...children] = processTree(process.pid);
  return children.reduce((sum, { cpuMs }) => sum + cpuMs, 0);
}

/**
 * Waits until all that this process has started has been nearly idle for `quietMs`, or for at most `retryForMs`.
 * Gives how long it stayed busy.
 */
export async function untilChildrenRest(retryForMs: number, quietMs: number = WINDOW_MS): Promise<number> {
  const startedAt = performance.now();
  let busyMs = 0;
  for (let waitedMs = 0; waitedMs < retryForMs && waitedMs - busyMs < quietMs;) {
    const before = childrenCpuMs();
    await sleep(WINDOW_MS);
    waitedMs = performance.now() - startedAt;
    if (childrenCpuMs() - before > QUIET_CPU_MS) busyMs = waitedMs;
  }
  return busyMs;
}
