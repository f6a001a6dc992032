// The one wording of what is wrong with a value, for requests and for the configuration.
import { isExactInteger } from "@reprise/util/json";
import { z } from "zod";
import { RefusedError } from "./refusal.ts";

export { pathProblem } from "@reprise/util/request-path";

const ISSUES_SHOWN_MAX = 5;
const ISSUE_CHARS_MAX = 300;

const TYPE_WORDS: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
};

type Issue = z.core.$ZodRawIssue;

const oneOf = (values: readonly unknown[]): string =>
  new Intl.ListFormat("en", { type: "disjunction" }).format(values.map((value) => JSON.stringify(value)));

function describeBound(issue: Extract<Issue, { code: "too_big" | "too_small" }>): string {
  const isUpper = issue.code === "too_big";
  const bound = Number(isUpper ? issue.maximum : issue.minimum);
  const limit = `${isUpper ? "at most" : "at least"} ${bound}`;
  if (issue.origin === "string" || issue.origin === "array") {
    if (!isUpper && bound === 1) return "It cannot be empty";
    return `Expected ${limit} ${issue.origin === "string" ? "characters" : "items"}`;
  }
  // That bound is JavaScript's, and tells nobody what to write.
  if (Math.abs(bound) === Number.MAX_SAFE_INTEGER) return "This number is too large";
  return issue.inclusive ? `Expected ${limit}` : `Expected ${isUpper ? "less" : "more"} than ${bound}`;
}

/** A schema's own message comes first. No text that was given is quoted but a key, since it may be a secret. */
export function describeIssue(issue: Issue): string | undefined {
  if (isExactInteger(issue.input))
    return `${issue.input.rawJSON} is too large, or is a number where none belongs`;
  switch (issue.code) {
    case "invalid_type": {
      const expected = TYPE_WORDS[issue.expected] ?? issue.expected;
      return issue.input === undefined ? `It is missing. Expected ${expected}` : `Expected ${expected}`;
    }
    case "too_big":
    case "too_small":
      return describeBound(issue);
    case "invalid_value":
      return `Expected ${oneOf(issue.values)}`;
    case "invalid_format":
      return issue.format === "regex"
        ? `Expected text that matches ${issue.pattern}`
        : `Expected a valid ${issue.format}`;
    case "unrecognized_keys":
      return `There is no key ${oneOf(issue.keys)}`;
    case "invalid_key":
      return `This name cannot be used. ${issue.issues[0]?.message}`;
    case "invalid_union":
      return Array.isArray(issue.options)
        ? `Expected ${oneOf(issue.options)}`
        : "It has none of the forms that are allowed here";
    default:
      return undefined;
  }
}

/** As a sentence, after its place. */
export function faultOf({ path, message }: z.core.$ZodIssue): string {
  const fault = path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message;
  return fault.slice(0, ISSUE_CHARS_MAX).toWellFormed().replace(/\.?$/, ".");
}

/** Validates what a caller sent, or refuses it with the place and cause of each fault. */
export function parseRequest<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.output<Schema> {
  const parsed = schema.safeParse(value, { error: describeIssue });
  if (parsed.success) return parsed.data;
  const faults = new Set(parsed.error.issues.slice(0, ISSUES_SHOWN_MAX).map(faultOf));
  throw new RefusedError("invalid_request", `Invalid ${what}. ${[...faults].join(" ")}`);
}
