// An integer that a number would round, such as a 64-bit id, comes into a program as a BigInt.
import { hasLongNumber, isIntegerText } from "../../wire/json-text.ts";
import { intercept } from "../core/function-text.ts";
import {
  apply,
  bare,
  defineHidden,
  deleteProperty,
  dictionary,
  hasOwn,
  isArray,
  parse,
  rawJSON,
  stringify,
  toText,
} from "../core/intrinsics.ts";
import { holdsPlaceholder, revivePlaceholder } from "./placeholders.ts";

type Reviver = (this: unknown, key: string, value: unknown, context: { source: string }) => unknown;

const BIGINT_PROTOTYPE = BigInt.prototype;
const toBigInt = BigInt;
const { isSafeInteger } = Number;

/** The digits of those that have come in. */
const received = dictionary<true>();
let hasReceived = false;

const keepDigits: Reviver = (_key, value, context) => {
  if (typeof value !== "number" || isSafeInteger(value)) return value;
  const { source } = context;
  if (!isIntegerText(source) || toText(value) === source) return value;
  received[source] = hasReceived = true;
  return toBigInt(source);
};

const keepDigitsAndPlaceholders: Reviver = (key, value, context) =>
  revivePlaceholder(keepDigits(key, value, context));

/** `JSON.parse`, for a value that is to enter the program. */
export function parseExactly(text: string): unknown {
  if (holdsPlaceholder(text)) return parse(text, keepDigitsAndPlaceholders as never);
  return parse(text, hasLongNumber(text) ? (keepDigits as never) : undefined);
}

function writeReceived(value: unknown): unknown {
  return typeof value === "bigint" && received[toText(value)] ? rawJSON(toText(value)) : value;
}

function readReceived(value: unknown, context: { source: string }): unknown {
  const isReceived = typeof value === "number" && hasOwn(context, "source") && received[context.source];
  return isReceived ? toBigInt(context.source) : value;
}

function stringifyReceived(args: unknown[]): unknown {
  const { 0: value, 1: replacer, 2: space } = bare(args);
  if (!isArray(replacer)) {
    const replace = function (this: unknown, key: string, inner: unknown): unknown {
      return writeReceived(typeof replacer === "function" ? apply(replacer, this, [key, inner]) : inner);
    };
    return stringify(value, replace, space as string);
  }
  // A list of keys leaves no room for a function.
  const lendsToJson = !hasOwn(BIGINT_PROTOTYPE, "toJSON");
  if (lendsToJson) {
    defineHidden(BIGINT_PROTOTYPE, "toJSON", function (this: bigint) {
      return writeReceived(this);
    });
  }
  try {
    return stringify(value, replacer as string[], space as string);
  } finally {
    if (lendsToJson) deleteProperty(BIGINT_PROTOTYPE, "toJSON");
  }
}

/** `JSON.parse` as the program has it. */
export function parseReceived(text: unknown, reviver?: unknown): unknown {
  if (!hasReceived || (typeof text === "string" && !hasLongNumber(text))) {
    return parse(text as string, reviver as never);
  }
  const revive: Reviver = function (key, parsed, context) {
    const value = readReceived(parsed, context);
    return typeof reviver === "function" ? (apply(reviver, this, [key, value, context]) as unknown) : value;
  };
  return parse(text as string, revive as never);
}

/** The program's own `JSON` keeps the digits of the integers that came in. For any other value it is unchanged. */
export function keepIntegersInJson(): void {
  const write = intercept(stringify, (self, args) =>
    hasReceived ? stringifyReceived(args) : apply(stringify, self, args),
  );
  const read = intercept(parse, (_self, args) => apply(parseReceived, undefined, args));
  defineHidden(JSON, "stringify", write);
  defineHidden(JSON, "parse", read);
}
