import type { LoggerService } from "@nestjs/common";
import type { Logger } from "../logging.ts";

/** Routes Nest's own lines to pino. Its notes on starting up are of use only when debugging. */
export function nestLogger(logger: Logger): LoggerService {
  const at =
    (level: "trace" | "debug" | "warn" | "error" | "fatal") =>
    (message: unknown, ...details: unknown[]): void => {
      if (message instanceof Error) logger[level]({ err: message, nest: details }, message.message);
      else logger[level]({ nest: details }, String(message));
    };
  return {
    verbose: at("trace"),
    debug: at("trace"),
    log: at("debug"),
    warn: at("warn"),
    error: at("error"),
    fatal: at("fatal"),
  };
}
