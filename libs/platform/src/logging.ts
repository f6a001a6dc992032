import { destination, type Logger, pino } from "pino";

export type { Logger };

/** Of lines that could not be written yet. Later ones are dropped. */
const UNWRITTEN_BYTES_MAX = 1024 * 1024;

/** JSON lines on stderr, since stdout may carry MCP. Bind `tenant` and `run` with `child`. */
export function createLogger(level: string): Logger {
  const stderr = destination({ fd: 2, sync: true, maxLength: UNWRITTEN_BYTES_MAX });
  // A log file on a full disk must not end the process. What it refused is written with the next line.
  stderr.on("error", () => {});
  // Once the limit is reached, no line would try again.
  stderr.on("drop", () => stderr.write(""));
  return pino({ level, base: { pid: process.pid } }, stderr);
}
