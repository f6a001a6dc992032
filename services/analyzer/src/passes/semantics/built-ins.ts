// What the standard library does, by name.

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

export const BINARY_OPERATORS: Readonly<Record<string, string>> = {
  "+": "add",
  "-": "subtract",
  "*": "multiply",
  "/": "divide",
  "%": "modulo",
  "**": "power",
  "==": "equal",
  "===": "strictEqual",
  "!=": "notEqual",
  "!==": "strictNotEqual",
  "<": "lessThan",
  "<=": "lessThanOrEqual",
  ">": "greaterThan",
  ">=": "greaterThanOrEqual",
  "&&": "and",
  "||": "or",
  "??": "coalesce",
  "&": "bitwiseAnd",
  "|": "bitwiseOr",
  "^": "bitwiseXor",
  "<<": "leftShift",
  ">>": "rightShift",
  ">>>": "unsignedRightShift",
  in: "in",
  instanceof: "instanceof",
};

export const UNARY_OPERATORS: Readonly<Record<string, string>> = {
  "!": "not",
  "-": "negate",
  "+": "plus",
  "~": "bitwiseNot",
  typeof: "typeof",
  "++": "increment",
  "--": "decrement",
};

/** Methods of arrays, strings, numbers and objects that leave their receiver as it was. */
export const PURE_METHODS = words(`
  at concat entries every filter find findIndex findLast findLastIndex flat flatMap forEach includes indexOf join
  keys lastIndexOf map reduce reduceRight slice some toReversed toSorted toSpliced values with
  charAt charCodeAt codePointAt endsWith isWellFormed localeCompare match matchAll normalize padEnd padStart repeat
  replace replaceAll search split startsWith substr substring toLocaleLowerCase toLocaleUpperCase toLowerCase
  toUpperCase toWellFormed trim trimEnd trimStart
  toExponential toFixed toLocaleString toPrecision toString hasOwnProperty`);

export const MUTATING_METHODS = words(`copyWithin fill pop push reverse shift sort splice unshift`);

/** Their first argument is a function that they call. */
export const CALLBACK_METHODS = words(`
  every filter find findIndex findLast findLastIndex flatMap forEach map reduce reduceRight some sort toSorted
  then catch finally`);

/** They always give a new array, so changing it in place changes nothing that the program could see. */
export const COPYING_METHODS = words(
  `concat filter flat flatMap map slice split toReversed toSorted toSpliced with`,
);

export const PROMISE_METHODS = words(`then catch finally`);

/** Of maps, sets, dates, regular expressions and the like. They are not logical nodes. */
export const UNLISTED_METHODS = words(`
  get has getAll test exec union intersection difference isSubsetOf isSupersetOf toArray encode decode format
  getTime getFullYear getMonth getDate getDay getHours getMinutes getSeconds getMilliseconds
  getUTCFullYear getUTCMonth getUTCDate getUTCDay getUTCHours getUTCMinutes getUTCSeconds
  toISOString toDateString toUTCString toLocaleDateString toLocaleTimeString`);

export const COLLECTION_MUTATORS = words(`
  add append clear delete set setTime setFullYear setMonth setDate setHours setMinutes setSeconds
  setUTCFullYear setUTCMonth setUTCDate setUTCHours`);

export const PURE_FUNCTIONS = words(`
  Boolean BigInt Number String parseFloat parseInt isFinite isNaN atob btoa structuredClone
  decodeURI decodeURIComponent encodeURI encodeURIComponent
  Array.from Array.isArray Array.of JSON.parse JSON.stringify String.fromCharCode String.fromCodePoint
  Number.isFinite Number.isInteger Number.isNaN Number.isSafeInteger Number.parseFloat Number.parseInt
  Object.create Object.entries Object.fromEntries Object.getOwnPropertyNames Object.groupBy Object.hasOwn Object.is
  Object.keys Object.values Map.groupBy`);

/** They change their first argument. */
export const MUTATING_FUNCTIONS = words(`Object.assign Object.freeze Object.seal`);

/** Calls and constructors that only make a value. They are not logical nodes. */
export const UNLISTED_FUNCTIONS = words(`
  Array Promise Map Set WeakMap WeakSet RegExp Symbol URL URLSearchParams TextEncoder TextDecoder Uint8Array
  Error TypeError RangeError Date.parse Date.UTC String.raw Intl.NumberFormat Intl.DateTimeFormat Intl.Collator
  Promise.all Promise.allSettled Promise.any Promise.race Promise.resolve
  AbortController DOMException Buffer.alloc Buffer.byteLength Buffer.concat Buffer.from Buffer.isBuffer`);

/** They read the clock or the random seed. */
export const NONDETERMINISTIC_FUNCTIONS = words(`Date Date.now performance.now crypto.randomUUID`);

export const TIMER_FUNCTIONS = words(`setTimeout setInterval AbortSignal.timeout`);

/** The language calls methods of these names by itself. */
export const IMPLICIT_METHODS = words(`valueOf toString toJSON then`);
