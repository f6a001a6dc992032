// Checks by interpreting a schema, since the content security policy allows no generated code.
// It finds only what is sure to be wrong. The gateway has the last word.
import { type OutputUnit, type Schema, Validator } from "@cfworker/json-schema";
import { type Json, type JsonObject, withRoundedIntegers } from "@reprise/util/json";
import type { ValidatorType } from "@rjsf/utils";
import { fromFormData, type Problem } from "./form-data.ts";

const PLAIN_KEYWORD = /^(required|type|enum|const|(min|max|exclusiveM)\w+)$/;
const IN_A_BRANCH = /\/(anyOf|oneOf|not|if|then|else|contains|additionalProperties)\//;

/** A copy without regular expressions, which nothing could stop here if one ran away. */
export function withoutPatterns(schema: unknown): JsonObject {
  const drop = (key: string, value: unknown): unknown =>
    key === "patternProperties" || (key === "pattern" && typeof value === "string") ? undefined : value;
  return JSON.parse(JSON.stringify(schema), drop) as JsonObject;
}

function errorsOf(schema: unknown, value: Json): OutputUnit[] {
  try {
    const validator = new Validator(withoutPatterns(schema) as Schema, "2020-12", false);
    return validator.validate(withRoundedIntegers(value)).errors;
  } catch {
    // The schema is faulty, and the gateway knows what to make of that.
    return [];
  }
}

function problemOf({ keyword, instanceLocation, error }: OutputUnit): Problem {
  const path = instanceLocation
    .split("/")
    .slice(1)
    .map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"));
  const quoted = error.slice(error.indexOf('"') + 1, error.lastIndexOf('"'));
  if (keyword === "required") return { path: [...path, quoted], message: "This is needed." };
  return {
    path,
    message: error
      .replace(/^Instance type (".*") is invalid\./, "This is of type $1.")
      .replace(/^Instance/, "This"),
  };
}

export function problemsOf(schema: JsonObject, value: Json): Problem[] {
  return errorsOf(schema, value)
    .filter(
      ({ keyword, keywordLocation }) => PLAIN_KEYWORD.test(keyword) && !IN_A_BRANCH.test(keywordLocation),
    )
    .map(problemOf);
}

/** The library asks it only which branch of a schema to draw. */
export const branchValidator: ValidatorType = {
  isValid(schema, data, { $defs, definitions }) {
    const { value } = fromFormData(data);
    return value !== undefined && errorsOf({ $defs, definitions, ...schema }, value).length === 0;
  },
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  rawValidation: () => ({}),
};
