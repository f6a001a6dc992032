// An example's first line, which stops it before any call while a value that was taken out is still missing.
import type { ProgramExample } from "@reprise/contracts";
import { isJsonObject, type Json } from "@reprise/util/json";

const GUARD = /^if \(\[([\w$., ]+)\]\.includes\(undefined\)\) throw new Error\("Give args [^"\\\n]*"\);\s*/;

export function withGuard(code: string, args: ProgramExample["args"]): string {
  if (args.length === 0) return code;
  const values = args.map(({ name }) => `args.${name}`).join(", ");
  const types = args.map(({ name, type }) => `${name}: ${type.replace(/["\\\n]/g, "")}`).join(", ");
  return `if ([${values}].includes(undefined)) throw new Error("Give args { ${types} }");\n${code}`;
}

/** A guard that was passed did nothing. Without it, a run of an example counts with the program that it was made from. */
export function withoutPassedGuard(code: string, args: Json): string {
  const [guard, values = ""] = GUARD.exec(code) ?? [];
  const isGiven = (value: string): boolean =>
    isJsonObject(args) && value.startsWith("args.") && Object.hasOwn(args, value.slice("args.".length));
  return guard && values.split(", ").every(isGiven) ? code.slice(guard.length) : code;
}
