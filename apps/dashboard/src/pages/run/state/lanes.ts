export interface Interval {
  readonly from: number;
  readonly to: number;
}

/** Puts intervals into as few lanes as there can be, so that none overlap in one. Their number is the most at once. */
export function packLanes<Item extends Interval>(intervals: readonly Item[]): Item[][] {
  const lanes: Item[][] = [];
  for (const interval of intervals.toSorted((a, b) => a.from - b.from || a.to - b.to)) {
    const free = lanes.find((lane) => lane.at(-1)!.to <= interval.from);
    if (free) free.push(interval);
    else lanes.push([interval]);
  }
  return lanes;
}
