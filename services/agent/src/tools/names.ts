// Between a tool's id, `server:tool`, and a name that every model server takes.
import { hash } from "node:crypto";
import { nearestNames } from "@reprise/util/tool-names";

export const DISCOVER = "discover";
export const EXECUTE = "execute";

const NAME_CHARS_MAX = 64;
const HASH_CHARS = 6;

/** An id that has to be changed beyond its colon gets a hash, so that no two tools share a name. */
export function functionName(id: string): string {
  const name = id.replace(":", "__");
  const isFaithful = /^[\w-]+$/.test(name) && name.indexOf("__") === id.indexOf(":");
  if (isFaithful && name.length <= NAME_CHARS_MAX) return name;
  const start = name.replace(/[^\w-]/g, "_").slice(0, NAME_CHARS_MAX - HASH_CHARS - 1);
  return `${start}_${hash("sha256", id).slice(0, HASH_CHARS)}`;
}

const isNameOf = (id: string, written: string): boolean => id === written || functionName(id) === written;
const withoutStyle = (name: string): string => name.replace(/[\s.:/_-]/g, "").toLowerCase();

/** Reads the names that models write. A name that could be two tools is neither. */
export class ToolNames {
  readonly #ids: readonly string[];

  constructor(upstreamIds: readonly string[]) {
    this.#ids = [DISCOVER, EXECUTE, ...upstreamIds];
  }

  /** Whether it is a tool's very name, which data is unlikely to hold by chance. */
  has(written: string): boolean {
    return this.#ids.some((id) => isNameOf(id, written));
  }

  resolve(written: string): string | undefined {
    const alias = withoutStyle(written.replace(/^(mcp|functions)\./, ""));
    const readings = [
      (id: string) => isNameOf(id, written),
      (id: string) => withoutStyle(id) === alias,
      (id: string) => withoutStyle(id.slice(id.indexOf(":") + 1)) === alias,
    ];
    for (const reading of readings) {
      const [id, ...rivals] = this.#ids.filter(reading);
      if (id !== undefined) return rivals.length === 0 ? id : undefined;
    }
    return undefined;
  }

  nearest(written: string): string[] {
    return nearestNames(written, this.#ids.map(functionName));
  }
}
