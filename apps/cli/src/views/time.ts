const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

/** In the largest unit that it fills. */
export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, unitMs]) => ms >= unitMs) ?? ["ms", 1];
  const amount = ms / size;
  return `${amount < 10 ? Number(amount.toFixed(1)) : Math.round(amount)} ${unit}`;
}

/** "3 min ago", or "in 24 h". */
export function relativeTime(at: number, now: number = Date.now()): string {
  if (Math.abs(now - at) < 1000) return "just now";
  return at < now ? `${duration(now - at)} ago` : `in ${duration(at - now)}`;
}
