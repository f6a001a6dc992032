import { type ReactNode, useEffect, useState } from "react";
import { formatInstant, formatRelative } from "./format.ts";

const REFRESH_MS = 20_000;

/** The present, which makes its component draw again so often. Without `everyMs` it does not. */
export function useNow(everyMs: number | undefined): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    if (everyMs === undefined) return undefined;
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

export function RelativeTime({ at }: { at: number }): ReactNode {
  const now = useNow(REFRESH_MS);
  return (
    <time dateTime={new Date(at).toJSON()} title={formatInstant(at)}>
      {formatRelative(at, now)}
    </time>
  );
}
