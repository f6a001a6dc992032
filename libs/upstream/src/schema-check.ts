// Checks a value against a JSON Schema that someone else wrote, and that may be broken or hostile.
import { createRequire } from "node:module";
import { createContext, Script } from "node:vm";
import { type Json, type JsonObject, nearestNames } from "@reprise/contracts";
import type { Ajv, ErrorObject, Options, ValidateFunction } from "ajv";
import { LRUCache } from "lru-cache";

const COMPILE_TIMEOUT_MS = 2000;
const CHECK_TIMEOUT_MS = 250;
const COMPILED_MAX = 2000;
const PROBLEMS_MAX = 5;
const PROBLEM_CHARS_MAX = 300;
// Without these keywords a check takes time in proportion to the sizes of schema and value.
const CAN_RUN_AWAY = /"(pattern|patternProperties|uniqueItems|\$ref|\$dynamicRef|\$recursiveRef)":/;

interface Checker {
  readonly validate?: ValidateFunction | undefined;
  readonly canRunAway: boolean;
}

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
  validateFormats: false,
  logger: false,
  allErrors: true,
  verbose: true,
  ownProperties: true,
  inlineRefs: false,
  multipleOfPrecision: 9,
  code: { optimize: false, regExp: Object.assign(lenientRegExp, { code: "lenientRegExp" }) },
};

const bySchema = new WeakMap<JsonObject, Checker>();
const byText = new LRUCache<string, Checker>({ max: COMPILED_MAX });
let watchdog: { script: Script; context: { work?: () => unknown } } | undefined;

/** Only V8 can stop a regular expression that is backtracking, and a script's time-out is the way to ask it to. */
function withTimeout<Value>(work: () => Value, timeoutMs: number): Value {
  watchdog ??= { script: new Script("work()"), context: createContext({}) };
  watchdog.context.work = work;
  try {
    return watchdog.script.runInContext(watchdog.context, { timeout: timeoutMs }) as Value;
  } finally {
    delete watchdog.context.work;
  }
}

function compile({ $schema, $async: _async, ...schema }: JsonObject): ValidateFunction | undefined {
  const load = createRequire(import.meta.url);
  const modules = /draft-0\d/.test(String($schema)) ? ["ajv"] : ["ajv/dist/2020.js", "ajv"];
  for (const name of modules) {
    const Dialect = load(name).default as typeof Ajv;
    try {
      // An instance each, so that one schema's `$id` cannot answer another's `$ref`. Nothing is ever fetched.
      return withTimeout(() => new Dialect(OPTIONS).compile(schema), COMPILE_TIMEOUT_MS);
    } catch {
      // It may have been written for the older draft without saying so.
    }
  }
  return undefined;
}

function checkerOf(schema: JsonObject): Checker {
  let checker = bySchema.get(schema);
  if (checker) return checker;
  const text = JSON.stringify(schema);
  checker = byText.get(text) ?? { validate: compile(schema), canRunAway: CAN_RUN_AWAY.test(text) };
  byText.set(text, checker);
  bySchema.set(schema, checker);
  return checker;
}

function describe(
  { instancePath, keyword, message, params, parentSchema }: ErrorObject,
  subject: string,
): string {
  const steps = instancePath
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const place = subject + steps.map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`)).join("");
  if (keyword === "required") return `${place}.${params.missingProperty} is missing`;
  if (keyword === "enum") return `${place} must be one of ${JSON.stringify(params.allowedValues)}`;
  if (keyword === "const") return `${place} must be ${JSON.stringify(params.allowedValue)}`;
  if (keyword !== "additionalProperties") return `${place} ${message}`;
  const [nearest] = nearestNames(params.additionalProperty, Object.keys(parentSchema?.properties ?? {}));
  return `${place}.${params.additionalProperty} is not expected${nearest ? ` (nearest: ${nearest})` : ""}`;
}

/**
 * Says how the value breaks the schema, calling it `subject`, or nothing if it fits. A schema that cannot be compiled,
 * or checked in time, refuses nothing: that would make its tool unusable, and the server checks for itself.
 */
export function checkSchema(schema: JsonObject, value: Json, subject = "value"): string | undefined {
  try {
    const { validate, canRunAway } = checkerOf(schema);
    if (!validate || (canRunAway ? withTimeout(() => validate(value), CHECK_TIMEOUT_MS) : validate(value)))
      return undefined;
    const errors = validate.errors ?? [];
    validate.errors = null;
    const problems = errors
      .slice(0, PROBLEMS_MAX)
      .map((error) => describe(error, subject).slice(0, PROBLEM_CHARS_MAX));
    const more = errors.length > PROBLEMS_MAX ? [`and ${errors.length - PROBLEMS_MAX} more`] : [];
    return [...new Set(problems), ...more].join("; ");
  } catch {
    return undefined;
  }
}
