const SECOND_MS = 1000;
const MINUTE_MS = 60 * SECOND_MS;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const relative = new Intl.RelativeTimeFormat("en", { style: "long" });
const whole = new Intl.NumberFormat("en");

function inTwoUnits(
  ms: number,
  [largeMs, large]: [number, string],
  [smallMs, small]: [number, string],
): string {
  const rest = Math.floor((ms % largeMs) / smallMs);
  return `${Math.floor(ms / largeMs)} ${large}${rest > 0 ? ` ${rest} ${small}` : ""}`;
}

export function formatDuration(ms: number): string {
  if (ms > 0 && ms < 0.1) return "<0.1 ms";
  if (ms < 10) return `${Number(ms.toFixed(1))} ms`;
  if (Math.round(ms) < SECOND_MS) return `${Math.round(ms)} ms`;
  if (ms < MINUTE_MS) return `${Number((ms / SECOND_MS).toPrecision(3))} s`;
  if (ms < HOUR_MS) return inTwoUnits(ms, [MINUTE_MS, "min"], [SECOND_MS, "s"]);
  if (ms < DAY_MS) return inTwoUnits(ms, [HOUR_MS, "h"], [MINUTE_MS, "min"]);
  return inTwoUnits(ms, [DAY_MS, "d"], [HOUR_MS, "h"]);
}

export const formatInstant = (at: number): string => dateAndTime.format(at);

export function formatRelative(at: number, now: number): string {
  const distance = Math.abs(at - now);
  if (distance < MINUTE_MS) return at > now + 5 * SECOND_MS ? "in under a minute" : "just now";
  if (distance < HOUR_MS) return relative.format(Math.round((at - now) / MINUTE_MS), "minute");
  if (distance < 2 * DAY_MS) return relative.format(Math.round((at - now) / HOUR_MS), "hour");
  return relative.format(Math.round((at - now) / DAY_MS), "day");
}

export const formatPercent = (share: number): string => `${Math.round(share * 100)}%`;

export const formatNumber = (count: number): string => whole.format(count);

export function formatCount(count: number, one: string, many = `${one}s`): string {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}
