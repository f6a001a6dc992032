import { openSync, readSync } from "node:fs";

/** Opened now: on Linux, Node's own measure opens a file each time, which a confined process cannot. */
const status = process.platform === "linux" ? openSync("/proc/self/status", "r") : undefined;
const buffer = Buffer.alloc(16 * 1024);

export function residentMb(): number {
  if (status === undefined) return process.memoryUsage.rss() / 2 ** 20;
  const text = buffer.toString("latin1", 0, readSync(status, buffer, { position: 0 }));
  return Number(/^VmRSS:\s*(\d+) kB/m.exec(text)?.[1] ?? 0) / 1024;
}
