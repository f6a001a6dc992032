import { isJsonObject, type Json } from "@reprise/util/json";
import { capitalize, wordsOf } from "./syntax.ts";

const NAME_CHARS_MAX = 48;

function decodeToken(token: string): string {
  let decoded = token;
  try {
    decoded = decodeURIComponent(token);
  } catch {
    // A bare percent sign stands for itself.
  }
  return decoded.replaceAll("~1", "/").replaceAll("~0", "~");
}

/** What a `$ref` points at within its own document. One that leads elsewhere is never fetched. */
export function resolveReference(root: Json, reference: string): Json | undefined {
  if (reference !== "#" && !reference.startsWith("#/")) return undefined;
  let target: Json | undefined = root;
  for (const token of reference.split("/").slice(1).map(decodeToken)) {
    if (typeof target !== "object" || target === null || !Object.hasOwn(target, token)) return undefined;
    target = isJsonObject(target) ? target[token] : target[Number(token)];
  }
  return target;
}

/** Gives each named type of one piece of TypeScript a name of its own. */
export class TypeNames {
  readonly #taken: Set<string>;
  readonly #lastNumber = new Map<string, number>();

  constructor(reserved: readonly string[] = []) {
    this.#taken = new Set(["Promise", "Record", ...reserved]);
  }

  claim(hint: string): string {
    const words = wordsOf(decodeToken(hint)).map(capitalize).join("").slice(0, NAME_CHARS_MAX);
    const stem = /^[A-Z]/.test(words) ? words : `Type${words}`;
    let number = this.#lastNumber.get(stem) ?? 1;
    let name = stem;
    while (this.#taken.has(name)) name = `${stem}${++number}`;
    this.#lastNumber.set(stem, number);
    this.#taken.add(name);
    return name;
  }
}
