// What every engine is asked to do, and the result that it must give.

/** What a run is given. The key is new for every run. */
export interface Job {
  readonly key: string;
  readonly calls: number;
  readonly delayMs: number;
}

/** Each engine has one program for each shape. */
export type Shape = "chain" | "fanOut" | "awaits" | "loop";

export interface Workload extends Omit<Job, "key"> {
  readonly name: string;
  readonly shape: Shape;
  readonly runsPerTurn: number;
  /** Above one, the load is sustained for a set time, and the figure is runs a second. */
  readonly atOnce: number;
}

export const WORKLOADS: readonly Workload[] = [
  { name: "one-call", shape: "chain", calls: 1, delayMs: 0, runsPerTurn: 30, atOnce: 1 },
  { name: "chain-10", shape: "chain", calls: 10, delayMs: 0, runsPerTurn: 12, atOnce: 1 },
  { name: "chain-1000", shape: "chain", calls: 1000, delayMs: 0, runsPerTurn: 1, atOnce: 1 },
  { name: "fan-out-20", shape: "fanOut", calls: 20, delayMs: 50, runsPerTurn: 7, atOnce: 1 },
  { name: "awaits-5", shape: "awaits", calls: 5, delayMs: 100, runsPerTurn: 2, atOnce: 1 },
  { name: "loop-20", shape: "loop", calls: 20, delayMs: 50, runsPerTurn: 1, atOnce: 1 },
  { name: "throughput", shape: "chain", calls: 10, delayMs: 0, runsPerTurn: 0, atOnce: 32 },
];

export const isSustained = ({ atOnce }: Workload): boolean => atOnce > 1;

export const indexes = (length: number): number[] => Array.from({ length }, (_, index) => index);

/** What the tool `read` answers. */
export const valueAt = (key: string, index: number): string => `${key}/${index}`;

/** `advance` refuses a write that is out of order or repeated, so a chain's count proves both. */
export function expectedOf(shape: Shape, { key, calls }: Job): number | string[] {
  return shape === "chain" ? calls : indexes(calls).map((index) => valueAt(key, index));
}
