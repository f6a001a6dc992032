// Checks a value against a JSON Schema that someone else wrote, and that may be broken or hostile.
import { createRequire } from "node:module";
import { createContext, Script } from "node:vm";
import { threadCpuMs } from "@reprise/util/cpu-time";
import { messageOf } from "@reprise/util/errors";
import { nearestNames } from "@reprise/util/tool-names";
import type { Ajv, ErrorObject, Options, ValidateFunction } from "ajv";
import type { FormatsPlugin } from "ajv-formats";
import { LRUCache } from "lru-cache";
import { canonicalJson, type Json, type JsonObject, withRoundedIntegers } from "@reprise/util/json";
import { outlineOf } from "./schema-outline.ts";

const COMPILE_TIMEOUT_MS = 2000;
const CHECK_TIMEOUT_MS = 250;
const TRIES_MAX = 4;
const COMPILED_MAX = 2000;
const PROBLEMS_MAX = 5;
const PROBLEM_CHARS_MAX = 300;
// Without these keywords a check takes time in proportion to the sizes of schema and value.
const CAN_RUN_AWAY = /"(pattern|patternProperties|uniqueItems|\$ref|\$dynamicRef|\$recursiveRef)":/;

export type SchemaVerdict =
  | { readonly kind: "valid" }
  /** The schema cannot be compiled, for this reason, but the value fits what is plain in it. */
  | { readonly kind: "partly_valid"; readonly reason: string }
  | { readonly kind: "invalid"; readonly problems: string }
  /** The check could not be made in time. */
  | { readonly kind: "unchecked"; readonly reason: string };

type Compiled =
  | {
      readonly kind: "compiled";
      readonly validate: ValidateFunction;
      readonly canRunAway: boolean;
      /** Why only the schema's outline is checked. */
      readonly fault?: string;
    }
  | { readonly kind: "faulty" | "slow"; readonly reason: string };

/** Many patterns were written for engines that allow escapes which JavaScript's Unicode mode refuses. */
function lenientRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

const OPTIONS: Options = {
  strict: false,
  meta: false,
  validateSchema: false,
  logger: false,
  allErrors: true,
  verbose: true,
  ownProperties: true,
  inlineRefs: false,
  multipleOfPrecision: 9,
  code: { optimize: false, regExp: Object.assign(lenientRegExp, { code: "lenientRegExp" }) },
};

class TimeoutError extends Error {}

let watchdog: { script: Script; context: { work?: () => unknown } } | undefined;

/** Only V8 can stop a regular expression that is backtracking, and a script's time-out is the way to ask it to. */
function withTimeout<Value>(work: () => Value, timeoutMs: number, triesLeft = TRIES_MAX): Value {
  watchdog ??= { script: new Script("work()"), context: createContext({}) };
  watchdog.context.work = work;
  const before = threadCpuMs();
  try {
    return watchdog.script.runInContext(watchdog.context, { timeout: timeoutMs }) as Value;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    // The time-out is by the clock, and on a busy machine the work may hardly have run.
    if (triesLeft > 1 && threadCpuMs() - before < timeoutMs / 4)
      return withTimeout(work, timeoutMs, triesLeft - 1);
    throw new TimeoutError(`It takes more than ${timeoutMs} ms.`);
  } finally {
    delete watchdog.context.work;
  }
}

function compile(
  { $schema, $async: _async, ...schema }: JsonObject,
  validateFormats: boolean,
  timeoutMs = COMPILE_TIMEOUT_MS,
): Compiled {
  // Loaded only now, since most processes never check a schema.
  const load = createRequire(import.meta.url);
  const modules = /draft-0\d/.test(String($schema)) ? ["ajv"] : ["ajv/dist/2020.js", "ajv"];
  let reason = "";
  for (const name of modules) {
    // An instance each, so that one schema's `$id` cannot answer another's `$ref`. Nothing is ever fetched.
    const ajv = new (load(name).default as typeof Ajv)({ ...OPTIONS, validateFormats });
    if (validateFormats) (load("ajv-formats") as FormatsPlugin)(ajv, { keywords: false });
    try {
      const validate = withTimeout(() => ajv.compile(schema), timeoutMs);
      const canRunAway = validateFormats || CAN_RUN_AWAY.test(JSON.stringify(schema));
      return { kind: "compiled", validate, canRunAway };
    } catch (error) {
      if (error instanceof TimeoutError) return { kind: "slow", reason: error.message };
      // It may have been written for the older draft without saying so.
      reason ||= messageOf(error);
    }
  }
  return { kind: "faulty", reason };
}

/** Why the schema cannot be compiled. One that is slow to compile is given up on soon, and passes. */
export function faultOfSchema(schema: JsonObject): string | undefined {
  const compiled = compile(schema, true, CHECK_TIMEOUT_MS);
  return compiled.kind === "faulty" ? compiled.reason.slice(0, PROBLEM_CHARS_MAX) : undefined;
}

function compileOrOutline(schema: JsonObject, validateFormats: boolean): Compiled {
  const whole = compile(schema, validateFormats);
  if (whole.kind === "compiled") return whole;
  const outline = compile(outlineOf(schema), validateFormats);
  return outline.kind === "compiled" ? { ...outline, fault: whole.reason } : whole;
}

function stepsOf(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** The validator sees long integers rounded, so two neighbouring ids look like one. */
function isFromRounding({ keyword, instancePath }: ErrorObject, exact: Json): boolean {
  if (keyword !== "uniqueItems") return false;
  const list = stepsOf(instancePath).reduce((inner, step) => (inner as JsonObject)[step]!, exact) as Json[];
  return new Set(list.map(canonicalJson)).size === list.length;
}

function describe(
  { instancePath, keyword, message, params, parentSchema }: ErrorObject,
  subject: string,
): string {
  const place =
    subject +
    stepsOf(instancePath)
      .map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`))
      .join("");
  if (keyword === "required") return `${place}.${params.missingProperty} is missing`;
  if (keyword === "enum") return `${place} must be one of ${JSON.stringify(params.allowedValues)}`;
  if (keyword === "const") return `${place} must be ${JSON.stringify(params.allowedValue)}`;
  if (keyword !== "additionalProperties") return `${place} ${message}`;
  const [nearest] = nearestNames(params.additionalProperty, Object.keys(parentSchema?.properties ?? {}));
  return `${place}.${params.additionalProperty} is not expected${nearest ? ` (nearest: ${nearest})` : ""}`;
}

function describeAll(errors: readonly ErrorObject[], subject: string): string {
  const problems = errors
    .slice(0, PROBLEMS_MAX)
    .map((error) => describe(error, subject).slice(0, PROBLEM_CHARS_MAX));
  const more = errors.length > PROBLEMS_MAX ? [`and ${errors.length - PROBLEMS_MAX} more`] : [];
  return [...new Set(problems), ...more].join("; ");
}

interface SchemaCheckerOptions {
  /** What problems call the value, as in `input.path is missing`. */
  readonly subject: string;
  readonly checksFormats: boolean;
}

export class SchemaChecker {
  readonly #options: SchemaCheckerOptions;
  readonly #bySchema = new WeakMap<JsonObject, Compiled>();
  readonly #byText = new LRUCache<string, Compiled>({ max: COMPILED_MAX });

  constructor(options: SchemaCheckerOptions) {
    this.#options = options;
  }

  /** Whether a check against this schema is sure to be quick. */
  isQuick(schema: JsonObject): boolean {
    const compiled = this.#bySchema.get(schema) ?? this.#byText.get(JSON.stringify(schema));
    return compiled?.kind === "compiled" && !compiled.canRunAway;
  }

  check(schema: JsonObject, exact: Json): SchemaVerdict {
    try {
      const value = withRoundedIntegers(exact);
      const compiled = this.#compiled(schema);
      if (compiled.kind !== "compiled") return { kind: "unchecked", reason: compiled.reason };
      const { validate, canRunAway, fault } = compiled;
      const fits = canRunAway ? withTimeout(() => validate(value), CHECK_TIMEOUT_MS) : validate(value);
      const errors = fits
        ? []
        : (validate.errors ?? []).filter((error) => value === exact || !isFromRounding(error, exact));
      // They refer to the value, which the cache must not keep.
      validate.errors = null;
      if (errors.length > 0) return { kind: "invalid", problems: describeAll(errors, this.#options.subject) };
      return fault === undefined ? { kind: "valid" } : { kind: "partly_valid", reason: fault };
    } catch (error) {
      return { kind: "unchecked", reason: messageOf(error) };
    }
  }

  #compiled(schema: JsonObject): Compiled {
    const known = this.#bySchema.get(schema);
    if (known) return known;
    const text = JSON.stringify(schema);
    const compiled =
      this.#byText.get(text) ?? compileOrOutline(JSON.parse(text) as JsonObject, this.#options.checksFormats);
    this.#byText.set(text, compiled);
    this.#bySchema.set(schema, compiled);
    return compiled;
  }
}
