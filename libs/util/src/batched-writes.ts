import type { Writable } from "node:stream";

/**
 * Holds back what is written to a pipe until `later` calls. A write costs a system call and wakes the reader, however
 * little it carries, so under load many runs' messages should share one.
 */
export function batchWrites(pipe: Writable, later: (flush: () => void) => void = process.nextTick): void {
  if (pipe.writableCorked > 0) return;
  pipe.cork();
  later(() => pipe.uncork());
}
