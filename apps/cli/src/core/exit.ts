import type { RefusalCode, RefusedError } from "@reprise/contracts";

export const EXIT = { ok: 0, failed: 1, usage: 2, waiting: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** By name, since loading the class would build every schema of the contracts. */
export function isRefusal(error: unknown, code: RefusalCode): error is RefusedError {
  return error instanceof Error && error.name === "RefusedError" && (error as RefusedError).code === code;
}
