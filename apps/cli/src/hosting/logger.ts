// What the services log, in the form that its reader needs.
import { createLogger, type Logger } from "@reprise/platform/logging";
import { UsageError } from "@reprise/util/usage-error";
import { pino } from "pino";
import type { Cli } from "../core/cli.ts";
import { logLines, type LogRecord } from "../views/log.ts";

const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"];

function levelOf({ host }: Cli, fallback: string): string {
  const level = host.env.REPRISE_LOG_LEVEL || fallback;
  if (LOG_LEVELS.includes(level)) return level;
  throw new UsageError(`REPRISE_LOG_LEVEL must be one of ${LOG_LEVELS.join(", ")}.`);
}

/** For a log collector. */
export function jsonLogger(cli: Cli): Logger {
  return createLogger(levelOf(cli, "info"));
}

/** For a person: only what went wrong, unless they ask for more, and as sentences among the command's own. */
export function textLogger(cli: Cli): Logger {
  const level = levelOf(cli, "warn");
  const showsStacks = level === "debug" || level === "trace";
  return pino(
    { level, base: null, timestamp: false, formatters: { level: (label) => ({ level: label }) } },
    { write: (json) => cli.note(...logLines(JSON.parse(json) as LogRecord, showsStacks)) },
  );
}
