import { hash } from "node:crypto";
import { canonicalJson, type Json } from "@reprise/util/json";

/** The same for equal values, whatever the order of their keys. */
export function digestOf(value: Json): string {
  return hash("sha256", typeof value === "string" ? value : canonicalJson(value), "base64url").slice(0, 16);
}
