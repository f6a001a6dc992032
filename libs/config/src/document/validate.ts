// Turns zod's first complaint into an error with a line and, for a misspelt key, the key that was meant.
import { describeIssue } from "@reprise/contracts";
import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { ConfigError, type KeyPath } from "./config-error.ts";
import type { ConfigDocument } from "./document.ts";
import { mapTexts } from "./variables.ts";

const TYPO_EDITS_MAX = 2;
/** Not 1.000, which is a thousand to some. */
const PLAIN_NUMBER = /^(\d+|0\.\d+)$/;

/** The name that `written` is probably a slip for. */
export function closestName(written: string, names: readonly string[]): string | undefined {
  const plain = (name: string): string => name.replace(/[_-]/g, "").toLowerCase();
  const gap = (name: string): number => distance(plain(written), plain(name));
  const editsMax = written.length > 4 ? TYPO_EDITS_MAX : 1;
  return names.filter((name) => gap(name) <= editsMax).sort((a, b) => gap(a) - gap(b))[0];
}

function keysAt(schema: z.core.$ZodType | undefined, path: KeyPath): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodObject) {
    return step === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[String(step)], rest);
  }
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, rest);
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  const { innerType } = (schema?._zod.def ?? {}) as { innerType?: z.core.$ZodType };
  return innerType ? keysAt(innerType, path) : [];
}

function pathsWantingNumbers(issues: readonly z.core.$ZodIssue[], above: KeyPath = []): string[] {
  return issues.flatMap((issue) => {
    const path = [...above, ...issue.path];
    if (issue.code === "invalid_union") return pathsWantingNumbers(issue.errors.flat(), path);
    return issue.code === "invalid_type" && issue.expected === "number" ? [JSON.stringify(path)] : [];
  });
}

/** A variable always gives text, also where a number is wanted. */
function withNumbers(schema: z.ZodType, data: unknown): unknown {
  const wanted = pathsWantingNumbers(schema.safeParse(data).error?.issues ?? []);
  if (wanted.length === 0) return data;
  return mapTexts(data, (text, path) =>
    PLAIN_NUMBER.test(text) && wanted.includes(JSON.stringify(path)) ? Number(text) : text,
  );
}

export function validate<Schema extends z.ZodType>(
  schema: Schema,
  document: ConfigDocument,
): z.output<Schema> {
  const parsed = schema.safeParse(withNumbers(schema, document.data), { error: describeIssue });
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  // A misspelt key also shows as a missing one, but the spelling is the cause.
  const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
  if (!unknown) {
    const [{ message, path }] = issues as [z.core.$ZodIssue];
    throw new ConfigError(message.replace(/\.?$/, "."), document.placeOf(path));
  }
  const [key = ""] = unknown.keys;
  const known = keysAt(schema, unknown.path);
  const meant = closestName(key, known);
  const hint = meant ? `Did you mean "${meant}"?` : `The keys here are ${known.join(", ")}.`;
  throw new ConfigError(`Unknown key. ${hint}`, document.placeOf([...unknown.path, key]));
}
