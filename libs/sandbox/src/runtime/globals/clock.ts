// The program's clock. It shows the time that came with the turn's input, never the machine's.
import {
  apply,
  bare,
  construct,
  defineHidden,
  defineProperty,
  getOwnPropertyDescriptor,
  global,
  NativeProxy,
  SafeWeakMap,
} from "../core/intrinsics.ts";

/** Reading the clock moves it on, at about the speed of real reads, so that a loop which waits for it ends. */
const READS_PER_MS = 10_000;

type Format = (date?: unknown) => unknown;

let nowMs = 0;
let reads = 0;

/** The clock never goes back. */
export function advanceClockTo(timeMs: number): void {
  if (timeMs <= nowMs) return;
  nowMs = timeMs;
  reads = 0;
}

/** For the runtime's own use: the program learns nothing from it. */
export function peekAtClock(): number {
  return nowMs;
}

export function now(): number {
  if (++reads > READS_PER_MS) advanceClockTo(nowMs + 1);
  return nowMs;
}

/** Node's `performance`, counting from now. */
export function createPerformance(): object {
  const timeOrigin = nowMs;
  return { timeOrigin, now: () => now() - timeOrigin };
}

function installDate(): void {
  const NativeDate = Date;
  const { toString } = NativeDate.prototype;
  const RunDate: DateConstructor = new NativeProxy(
    NativeDate,
    bare<ProxyHandler<DateConstructor>>({
      apply: () => apply(toString, new NativeDate(now()), []),
      construct: (_target, args, subclass) =>
        construct(NativeDate, args.length > 0 ? args : [now()], subclass === RunDate ? NativeDate : subclass),
    }),
  );
  defineHidden(NativeDate, "now", now);
  defineHidden(NativeDate.prototype, "constructor", RunDate);
  defineHidden(global, "Date", RunDate);
}

/** Given no date, these two format the present. */
function installDateTimeFormat(): void {
  const { prototype } = Intl.DateTimeFormat;
  const { formatToParts } = prototype;
  const nativeFormatOf = getOwnPropertyDescriptor(prototype, "format")!.get!;
  const formats = new SafeWeakMap<Format>();
  const orNow = (date: unknown): unknown => (date === undefined ? now() : date);
  defineHidden(prototype, "formatToParts", function (this: unknown, date?: unknown) {
    return apply(formatToParts, this, [orNow(date)]) as unknown;
  });
  defineProperty(prototype, "format", {
    get() {
      const native = apply(nativeFormatOf, this, []) as Format;
      if (!formats.get(native)) formats.set(native, (date) => native(orNow(date)));
      return formats.get(native);
    },
  });
}

export function installClock(): void {
  installDate();
  installDateTimeFormat();
}
