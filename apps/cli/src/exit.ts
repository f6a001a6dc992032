export const EXIT = { ok: 0, failed: 1, usage: 2, waiting: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** The command line, or a file that it names, cannot be used as it is. Nothing was done. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}
