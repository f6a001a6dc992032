import { UsageError } from "@reprise/util/usage-error";
import type { ReviewedCall } from "./reviewed-call.ts";

type Numbered = Pick<ReviewedCall, "number">;

/** For example "2-4, 7". */
export function numberRanges(calls: readonly Numbered[]): string {
  const ranges: [number, number][] = [];
  for (const number of calls.map((call) => Number(call.number))) {
    const last = ranges.at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else ranges.push([number, number]);
  }
  return ranges.map(([from, to]) => (from === to ? from : `${from}-${to}`)).join(", ");
}

/** The calls that a person means by "3, 5-7". A slip is refused, since it could send a call that was to be left out. */
export function pickCalls<Call extends Numbered>(typed: string, calls: readonly Call[]): Call[] {
  const items = typed.replaceAll(/\s*[-–]\s*/g, "-").match(/[^\s,]+/g) ?? [];
  const picked = items.flatMap((item) => {
    const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(item) ?? [];
    const named = calls.filter(
      ({ number }) => Number(number) >= Number(from) && Number(number) <= Number(to),
    );
    if (named.length > 0 && named.length === Number(to) - Number(from) + 1) return named;
    throw new UsageError(
      `${JSON.stringify(item)} cannot be chosen. Give numbers from ${numberRanges(calls)}.`,
    );
  });
  return [...new Set(picked)];
}
