// Loads the larger globals on first use, by which time the program may have patched what they are built from.
import type { LibraryName } from "../../wire/messages.ts";
import { evaluateScript, librarySource } from "../core/host.ts";
import {
  append,
  apply,
  bare,
  defineProperty,
  deleteProperty,
  dictionary,
  each,
  getOwnPropertyDescriptor,
  global,
  ownKeys,
} from "../core/intrinsics.ts";
import { isProxy } from "../core/plain-data.ts";
import { DOMException } from "../errors/dom-exception.ts";
import { runDetached } from "../errors/errors.ts";
import { now } from "./clock.ts";
import { nextWord } from "./random.ts";
import { setBackgroundTimeout } from "./timers.ts";

/** What the runtime offers a library. */
export interface LibraryHost {
  now(): number;
  isProxy(value: unknown): boolean;
  randomWord(): number;
  runDetached(callback: () => void): void;
  setBackgroundTimeout(callback: () => void, delayMs: number): void;
}

export type Library = Readonly<Record<string, unknown>>;
type Properties = Record<PropertyKey, PropertyDescriptor | undefined>;

/** Libraries take their own copies of these while they load. */
const OWNERS: readonly object[] = [
  Object,
  Object.prototype,
  Function.prototype,
  Array,
  Array.prototype,
  String.prototype,
  Map.prototype,
  Set.prototype,
  JSON,
  Math,
  Reflect,
];
/** A copy of all those would cost each run half a millisecond, so it is taken only for code that looks like this. */
const MAY_PATCH = /rototype|__proto__|\b(?:Object|Array|JSON|Math|Reflect)(?:\.\w+\s*=[^=]|\s*[,[])/;
const { exec } = RegExp.prototype;

const loaded = dictionary<Library>();
const pristineGlobals = dictionary<unknown>();
const pristineProperties: Properties[] = [];

function propertiesOf(owner: object): Properties {
  const properties: Properties = bare({});
  each(ownKeys(owner), (key) => (properties[key] = bare(getOwnPropertyDescriptor(owner, key)!)));
  return properties;
}

/** Only what differs is touched: V8 drops its fast paths for good when some of these are redefined. */
function setProperties(owner: object, wanted: Properties): void {
  const present = propertiesOf(owner);
  each(ownKeys(present), (key) => wanted[key] || deleteProperty(owner, key));
  each(ownKeys(wanted), (key) => {
    const was = present[key];
    const property = wanted[key]!;
    if (!was || was.value !== property.value || was.get !== property.get)
      defineProperty(owner, key, property);
  });
}

function withPristineBuiltIns<Result>(work: () => Result): Result {
  if (pristineProperties.length === 0) return work();
  const patched: Properties[] = [];
  each(OWNERS, (owner) => append(patched, propertiesOf(owner)));
  try {
    each(OWNERS, (owner, index) => setProperties(owner, pristineProperties[index]!));
    return work();
  } finally {
    each(OWNERS, (owner, index) => setProperties(owner, patched[index]!));
  }
}

/** To be called once the context is hardened, and before the program starts. */
export function rememberGlobals(): void {
  each(ownKeys(global), (name) => (pristineGlobals[name as string] = global[name as "Object"]));
}

/** To be called before each piece of compiled code runs. */
export function rememberBuiltInsFor(code: string): void {
  if (pristineProperties.length > 0 || apply(exec, MAY_PATCH, [code]) === null) return;
  each(OWNERS, (owner) => append(pristineProperties, propertiesOf(owner)));
}

/** Libraries look at these while they load. Nothing is ever an instance of the stand-in. */
function globalsForLibraries(): Record<string, unknown> {
  class Absent {
    get byteLength(): never {
      throw new TypeError("Not a SharedArrayBuffer");
    }
    get growable(): never {
      return this.byteLength;
    }
  }
  const absent = { SharedArrayBuffer: Absent, WeakRef: Absent, FinalizationRegistry: Absent, URL: Absent };
  // Left out, these would be looked up among the program's globals, and load another library.
  const unset = {
    TextEncoder: undefined,
    TextDecoder: undefined,
    atob: undefined,
    btoa: undefined,
    Buffer: undefined,
  };
  const globals: Record<string, unknown> = {
    ...pristineGlobals,
    ...absent,
    ...unset,
    Atomics: {},
    DOMException,
  };
  globals.globalThis = globals;
  return globals;
}

/** The bundle sees the original globals as parameters, and hands over what it makes by calling `provide`. */
function evaluateLibrary(name: LibraryName): Library {
  let make: ((host: LibraryHost) => Library) | undefined;
  const scope = globalsForLibraries();
  scope.provide = (provided: typeof make) => (make = provided);
  let parameters = "";
  const values: unknown[] = [];
  each(ownKeys(scope) as string[], (key) => {
    if (key === "eval") return;
    parameters += `${key},`;
    append(values, scope[key]);
  });
  const source = `"use strict";(function (${parameters}) {${librarySource(name)}\n})`;
  apply(evaluateScript(source, name) as () => void, undefined, values);
  return make!({ now, isProxy, randomWord: nextWord, runDetached, setBackgroundTimeout });
}

export function library(name: LibraryName): Library {
  return (loaded[name] ??= withPristineBuiltIns(() => evaluateLibrary(name)));
}
