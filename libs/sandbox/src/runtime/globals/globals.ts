// Turns a bare V8 context into the one that programs are promised.
import type { LibraryName } from "../../wire/messages.ts";
import { hideAddedCode } from "../core/function-text.ts";
import { bare, defineHidden, defineProperty, deleteProperty, global } from "../core/intrinsics.ts";
import { trackProxies } from "../core/plain-data.ts";
import { DOMException } from "../errors/dom-exception.ts";
import { PermissionError, ToolError } from "../errors/errors.ts";
import { trackRejections } from "../errors/rejections.ts";
import { installStackTraces } from "../errors/stacks.ts";
import { keepIntegersInJson } from "../values/exact-integers.ts";
import { guardBuffers } from "./buffers.ts";
import { createPerformance, installClock } from "./clock.ts";
import { library, rememberGlobals } from "./library-loader.ts";
import { createConsole } from "./logging.ts";
import { random, randomUUID } from "./random.ts";
import { clearTimeout, queueMicrotask, setInterval, setTimeout } from "./timers.ts";

/** Each shows real time or the garbage collector, or takes memory that the limit does not count. */
const REMOVED = [
  "WeakRef",
  "FinalizationRegistry",
  "SharedArrayBuffer",
  "Atomics",
  "WebAssembly",
  "Temporal",
];

const LAZY: Record<string, LibraryName> = {
  URL: "url",
  URLSearchParams: "url",
  TextEncoder: "text",
  TextDecoder: "text",
  atob: "base64",
  btoa: "base64",
  structuredClone: "clone",
};

const crypto = { randomUUID };

function defineLazily(owner: object, name: string, from: LibraryName): void {
  const set = (value: unknown): void => defineHidden(owner, name, value);
  const get = (): unknown => {
    const value = library(from)[name];
    set(value);
    return value;
  };
  defineProperty(owner, name, bare({ get, set, configurable: true }));
}

export function installGlobals(): void {
  for (const name of REMOVED) deleteProperty(global, name);
  installClock();
  installStackTraces();
  guardBuffers();
  trackProxies();
  hideAddedCode();
  trackRejections();
  keepIntegersInJson();
  defineHidden(Math, "random", random);
  const added = {
    console: createConsole(),
    crypto,
    setTimeout,
    clearTimeout,
    queueMicrotask,
    ToolError,
    PermissionError,
  };
  for (const [name, value] of Object.entries(added)) defineHidden(global, name, value);
  rememberGlobals();
  for (const [name, from] of Object.entries(LAZY)) defineLazily(global, name, from);
}

/** For the runs whose runtime version has them. To be called once the clock is set, and before the program starts. */
export function installNodeGlobals(): void {
  const added = { setInterval, clearInterval: clearTimeout, performance: createPerformance(), DOMException };
  for (const [name, value] of Object.entries(added)) defineHidden(global, name, value);
  defineLazily(global, "Buffer", "buffer");
  defineLazily(global, "AbortController", "abort");
  defineLazily(global, "AbortSignal", "abort");
  defineLazily(crypto, "subtle", "crypto");
  defineLazily(crypto, "getRandomValues", "crypto");
}
