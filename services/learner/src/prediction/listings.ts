// Many tools give a list as text, with an item on each line: `[FILE] notes.txt`.
import type { PastCall } from "@reprise/contracts";
import { isJsonObject, type Json } from "@reprise/util/json";
import { type Path, valueAt } from "./paths.ts";

export interface Listing {
  /** Of the text, within the result. */
  readonly path: Path;
  /** What comes before the item on its line. Lines without it hold no item. */
  readonly marker: string;
  /** The argument of the listing's call that names the folder which the items are in. */
  readonly folder?: string;
}

const TEXT_CHARS_MAX = 8000;
const MARKER_CHARS_MAX = 20;
const MARKER = /^$|\s$/;
const FIELDS_MAX = 8;

/** Whole lines only, so that half a name is never taken for one. */
function linesOf(text: Json | undefined): string[] {
  if (typeof text !== "string") return [];
  const lines = text.slice(0, TEXT_CHARS_MAX).split(/\r?\n/);
  return text.length < TEXT_CHARS_MAX ? lines : lines.slice(0, -1);
}

function folderPrefix(folder: string | undefined, { args }: PastCall): string | undefined {
  if (folder === undefined) return "";
  const name = valueAt(args, [folder]);
  if (typeof name !== "string") return undefined;
  return name.endsWith("/") ? name : `${name}/`;
}

export function itemsOfListing({ path, marker, folder }: Listing, call: PastCall | undefined): string[] {
  const prefix = call && folderPrefix(folder, call);
  if (prefix === undefined) return [];
  return linesOf(valueAt(call?.result, path))
    .filter((line) => line.startsWith(marker) && line.length > marker.length)
    .map((line) => prefix + line.slice(marker.length));
}

const fieldsOf = (value: Json | undefined): string[] =>
  isJsonObject(value) ? Object.keys(value).slice(0, FIELDS_MAX) : [];

/** The ways to read the call's result, or a field of it, as a listing that has this item. */
export function listingsWith(item: Json, call: PastCall): Listing[] {
  if (typeof item !== "string") return [];
  const paths: Path[] = [[], ...fieldsOf(call.result).map((field) => [field])];
  return [undefined, ...fieldsOf(call.args)].flatMap((folder) => {
    const prefix = folderPrefix(folder, call);
    if (prefix === undefined || !item.startsWith(prefix) || item === prefix) return [];
    const name = item.slice(prefix.length);
    return paths.flatMap((path) => {
      const text = valueAt(call.result, path);
      // A text that is just the item is a plain field.
      if (text === item) return [];
      const marker = linesOf(text)
        .filter((line) => line.endsWith(name))
        .map((line) => line.slice(0, -name.length))
        .find((start) => start.length <= MARKER_CHARS_MAX && MARKER.test(start));
      if (marker === undefined) return [];
      return [folder === undefined ? { path, marker } : { path, marker, folder }];
    });
  });
}
