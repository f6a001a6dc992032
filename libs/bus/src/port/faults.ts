/** Where an adapter reports trouble that has no caller to go to. A pino logger fits. */
export interface FaultLog {
  warn(details: object, message: string): void;
}

export const PROCESS_WARNINGS: FaultLog = {
  warn: (details, message) =>
    process.emitWarning(message, "err" in details ? { detail: String(details.err) } : {}),
};

/** Calls a subscriber, whose failure must reach neither the writer nor the other subscribers. */
export function notify(log: FaultLog, subscriber: () => void): void {
  try {
    subscriber();
  } catch (error) {
    log.warn({ err: error }, "A subscriber to the event log failed.");
  }
}
