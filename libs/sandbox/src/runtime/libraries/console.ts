// Node's `console`, on Node's own formatting code. One call gives one log line, whichever stream Node would use.
import { format, inspect } from "node-inspect-extracted";
import type { ConsoleMethods } from "../globals/logging.ts";
import { renderTable } from "./table.ts";

const GROUP_INDENT = "  ";
const { apply } = Reflect;

function formatAll(args: unknown[]): string {
  return apply(format, undefined, args) as string;
}

function duration(ms: number): string {
  return ms < 1000 ? `${ms}ms` : `${(ms / 1000).toFixed(3)}s`;
}

function counters(log: (...args: unknown[]) => void): ConsoleMethods {
  const counts = new Map<string, number>();
  return {
    count(label = "default") {
      const count = (counts.get(String(label)) ?? 0) + 1;
      counts.set(String(label), count);
      log(`${String(label)}: ${count}`);
    },
    countReset: (label = "default") => void counts.delete(String(label)),
  };
}

function stopwatches(log: (...args: unknown[]) => void, now: () => number): ConsoleMethods {
  const starts = new Map<string, number>();
  function timeLog(label: unknown = "default", ...rest: unknown[]): void {
    const start = starts.get(String(label));
    if (start !== undefined) log("%s: %s", label, duration(now() - start), ...rest);
  }
  return {
    time(label = "default") {
      if (!starts.has(String(label))) starts.set(String(label), now());
    },
    timeLog,
    timeEnd(label = "default") {
      timeLog(label);
      starts.delete(String(label));
    },
  };
}

export function createConsole(print: (line: string) => void, now: () => number): ConsoleMethods {
  let indent = "";
  const write = (text: string): void =>
    print(indent === "" ? text : indent + text.replaceAll("\n", `\n${indent}`));
  const log = (...args: unknown[]): void => write(formatAll(args));
  function group(...labels: unknown[]): void {
    if (labels.length > 0) write(formatAll(labels));
    indent += GROUP_INDENT;
  }
  return {
    ...counters(log),
    ...stopwatches(log, now),
    log,
    info: log,
    debug: log,
    warn: log,
    error: log,
    dirxml: log,
    group,
    groupCollapsed: group,
    groupEnd: () => void (indent = indent.slice(GROUP_INDENT.length)),
    clear() {},
    dir: (value, options) => write(inspect(value, { customInspect: false, ...(options as object) })),
    assert(condition, ...args) {
      if (condition) return;
      if (typeof args[0] === "string") log(`Assertion failed: ${args[0]}`, ...args.slice(1));
      else log("Assertion failed", ...args);
    },
    table(data, columns) {
      if (typeof data !== "object" || data === null) log(data);
      else write(renderTable(data, columns as string[] | undefined));
    },
    trace(...args) {
      const trace = { name: "Trace", message: formatAll(args), stack: "" };
      Error.captureStackTrace(trace);
      write(trace.stack);
    },
  };
}
