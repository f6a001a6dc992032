// Puts text from a schema into TypeScript so that it stays text.
import type { Json } from "@reprise/util/json";

export function isIdentifier(name: string): boolean {
  return /^[A-Za-z_$][\w$]*$/.test(name);
}

/** JSON is valid as a type, apart from two line separators. */
export function literal(value: Json): string {
  return JSON.stringify(value).replace(/[\u2028\u2029]/g, (char) => `\\u${char.charCodeAt(0).toString(16)}`);
}

export function propertyKey(name: string): string {
  // A bare `new(...)` would declare a constructor.
  return isIdentifier(name) && name !== "new" ? name : literal(name);
}

export function access(name: string): string {
  return isIdentifier(name) ? `.${name}` : `[${literal(name)}]`;
}

/** A one-line doc comment, or nothing if there is nothing to say. */
export function comment(text: string, charsMax: number): string {
  const line = text.replace(/\s+/g, " ").trim();
  if (line === "" || charsMax === 0) return "";
  const cut = line.length > charsMax ? `${line.slice(0, charsMax).toWellFormed()}…` : line;
  return `/** ${cut.replaceAll("*/", "*\\/")} */`;
}

export function wordsOf(name: string): string[] {
  return name.split(/[^A-Za-z0-9]+/).filter((word) => word !== "");
}

export function capitalize(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
