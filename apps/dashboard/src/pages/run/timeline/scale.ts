// Time to position. An hour's wait for an approval would flatten every call, so idle stretches are drawn short.
import type { Interval } from "../state/lanes.ts";

/** A shorter pause is drawn as it is. */
const IDLE_MS_MIN = 1000;
/** How wide all the shortened stretches are together, against the rest. */
const IDLE_WIDTH = 0.25;

export interface Scale {
  /** From 0 to 1. */
  positionOf(at: number): number;
  timeAt(position: number): number;
  /** The stretches that are drawn short. */
  readonly breaks: readonly Interval[];
}

function idleStretches(busy: readonly Interval[], whole: Interval): Interval[] {
  const idle: Interval[] = [];
  let reached = whole.from;
  for (const { from, to } of [
    ...busy.toSorted((a, b) => a.from - b.from),
    { from: whole.to, to: whole.to },
  ]) {
    if (from - reached >= IDLE_MS_MIN) idle.push({ from: reached, to: from });
    reached = Math.max(reached, to);
  }
  return idle;
}

/** Reads `to` off the line through the points (`from[i]`, `to[i]`). Both lists rise. */
function interpolate(from: readonly number[], to: readonly number[], value: number): number {
  const after = from.findIndex((knot) => knot > value);
  if (after <= 0) return to.at(after)!;
  const share = (value - from[after - 1]!) / (from[after]! - from[after - 1]!);
  return to[after - 1]! + share * (to[after]! - to[after - 1]!);
}

export function scaleOf(busy: readonly Interval[], whole: Interval): Scale {
  const idle = busy.length > 0 ? idleStretches(busy, whole) : [];
  const restMs = idle.reduce((rest, { from, to }) => rest - (to - from), whole.to - whole.from);
  const shortMs = (Math.max(restMs, 1) * IDLE_WIDTH) / idle.length;
  const breaks = idle.filter(({ from, to }) => to - from > shortMs);

  const times = [
    whole.from,
    ...breaks.flatMap(({ from, to }) => [from, to]),
    Math.max(whole.to, whole.from + 1),
  ];
  const widths = [0];
  for (let knot = 1; knot < times.length; knot += 1) {
    const isBreak = knot % 2 === 0;
    widths.push(widths.at(-1)! + (isBreak ? shortMs : times[knot]! - times[knot - 1]!));
  }
  const positions = widths.map((width) => width / widths.at(-1)!);
  return {
    positionOf: (at) => interpolate(times, positions, at),
    timeAt: (position) => interpolate(positions, times, position),
    breaks,
  };
}
