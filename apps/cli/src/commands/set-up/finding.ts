import { messageOf } from "@reprise/util/errors";

/** The result of one of the doctor's checks. */
export interface Finding {
  readonly subject: string;
  readonly status: "ok" | "warning" | "failed";
  readonly detail: string;
  /** What to do about it. */
  readonly remedy?: string;
}

export const ok = (subject: string, detail: string): Finding => ({ subject, status: "ok", detail });

export const warning = (subject: string, detail: string, remedy: string): Finding => ({
  subject,
  status: "warning",
  detail,
  remedy,
});

export function failed(subject: string, problem: unknown, remedy: string): Finding {
  return { subject, status: "failed", detail: messageOf(problem), remedy };
}
