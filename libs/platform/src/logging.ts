import { destination, type Logger, pino } from "pino";

export type { Logger };

/** JSON lines on stderr, since stdout may carry MCP. Bind `tenant` and `run` with `child`. */
export function createLogger(level: string): Logger {
  return pino({ level, base: { pid: process.pid } }, destination({ fd: 2, sync: true }));
}
