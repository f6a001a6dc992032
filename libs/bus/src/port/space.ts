import { RefusedError, type SpaceReport } from "@reprise/contracts";

/** The room that the log has left. */
export interface Space {
  /** Measures, logs a change of level, and puts back the reserve that a removal has used. It never rejects. */
  check(): Promise<SpaceReport>;
  /** Call it before taking new data. It throws `LogFullError` while the level is `full`. */
  admit(): Promise<void>;
}

export const LOG_FULL_MESSAGE: string =
  "The storage of the event log is full, so Reprise takes no new data. Reading and removing still work. " +
  "The operator can add space, erase runs, shorten retention or delete a tenant.";

/** The write was not stored. */
export class LogFullError extends RefusedError {
  constructor() {
    super("unavailable", LOG_FULL_MESSAGE);
  }
}
