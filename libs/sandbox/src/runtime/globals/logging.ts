// `console`. Plain text and numbers, which are most of what programs log, need no library.
import { byteLength } from "../../wire/json-text.ts";
import { apply, each, indexOf, isSame, stringify } from "../core/intrinsics.ts";
import { post, postSafely, turnNumber } from "../core/turn-report.ts";
import { withPlainConstructor } from "../errors/rejections.ts";
import { limitOf, spend } from "../values/limits.ts";
import { library } from "./library-loader.ts";

/** These lines of a turn survive its being cut short. Each costs a message to the sandbox process. */
const SAFE_LINES_PER_TURN = 100;

const PRINTING_METHODS = ["log", "info", "debug", "warn", "error"];
const OTHER_METHODS = [
  "assert",
  "clear",
  "count",
  "countReset",
  "dir",
  "dirxml",
  "group",
  "groupCollapsed",
  "groupEnd",
  "table",
  "time",
  "timeEnd",
  "timeLog",
  "trace",
];

export type ConsoleMethods = Record<string, (...args: unknown[]) => void>;
export type CreateConsole = (print: (line: string) => void) => ConsoleMethods;

const safeLines = { turn: -1, left: 0 };
let fullConsole: ConsoleMethods | undefined;

function print(line: string): void {
  // The line's end counts too, so that empty lines are not free.
  spend("logBytes", (line.length > limitOf("logBytes") ? line.length : byteLength(line)) + 1);
  if (safeLines.turn !== turnNumber()) {
    safeLines.turn = turnNumber();
    safeLines.left = SAFE_LINES_PER_TURN;
  }
  (safeLines.left-- > 0 ? postSafely : post)("logs", stringify(line));
}

function simpleLine(args: unknown[]): string | undefined {
  if (args.length > 1 && typeof args[0] === "string" && indexOf(args[0], "%") >= 0) return undefined;
  let line = "";
  for (let index = 0; index < args.length; index++) {
    const value = args[index];
    const type = typeof value;
    const isSimple = type === "string" || type === "number" || type === "boolean" || type === "undefined";
    if ((!isSimple && value !== null) || isSame(value, -0)) return undefined;
    line += index > 0 ? ` ${value as string}` : `${value as string}`;
  }
  return line;
}

function callFullConsole(method: string, args: unknown[]): void {
  fullConsole ??= (library("console").createConsole as CreateConsole)(print);
  withPlainConstructor(() => apply(fullConsole![method]!, undefined, args));
}

export function createConsole(): ConsoleMethods {
  const methods: ConsoleMethods = {};
  each(OTHER_METHODS, (method) => (methods[method] = (...args) => callFullConsole(method, args)));
  each(PRINTING_METHODS, (method) => {
    methods[method] = (...args) => {
      // Once it is loaded, the library may have a group open.
      const line = fullConsole ? undefined : simpleLine(args);
      if (line === undefined) callFullConsole(method, args);
      else print(line);
    };
  });
  return methods;
}
