import { z } from "zod";

/** The zone of a run that was stored without one. */
export const UTC = "UTC";

/** Asking ICU takes far longer than the rest of reading a submission. */
const known = new Map<string, string>([["utc", UTC]]);

/** ICU's own spelling of an IANA name, which is what `TZ` needs. An offset such as "+05:30" is not a name. */
export function canonicalTimeZone(name: string): string | undefined {
  if (!/^[a-z][\w/+-]*$/i.test(name)) return undefined;
  const key = name.toLowerCase();
  try {
    if (!known.has(key))
      known.set(key, new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone);
  } catch {
    return undefined;
  }
  return known.get(key);
}

export const timeZone = z
  .string()
  .refine(
    (name) => canonicalTimeZone(name) !== undefined,
    'There is no such time zone. Give an IANA name, such as "Europe/Paris" or "UTC"',
  );
