// Says what a person changed in a call. Only the differences are told, so that large arguments cannot hide them.
import type { CallEdit } from "@reprise/contracts";
import { isJsonObject, type Json, type JsonObject, sameJson } from "@reprise/util/json";
import { digestOf } from "../text/digest.ts";
import { cut } from "../text/fit.ts";

const CHANGES_MAX = 8;
const VALUE_CHARS_MAX = 80;
const LEAD_IN_CHARS = 20;

interface EditedCall {
  readonly tool: string;
  readonly args: JsonObject;
  readonly requestedArgs: JsonObject;
}

/** Long values are shown from just before the place where they part. */
function excerpts(texts: readonly [string, string]): string[] {
  const [first, second] = texts;
  let same = 0;
  while (same < first.length && first[same] === second[same]) same += 1;
  const isLong = texts.some(({ length }) => length > VALUE_CHARS_MAX);
  const start = isLong ? Math.max(0, same - LEAD_IN_CHARS) : 0;
  return texts.map((text) =>
    cut(`${start > 0 ? "[…] " : ""}${text.slice(start).toWellFormed()}`, VALUE_CHARS_MAX),
  );
}

function changesIn(path: string, asked: Json | undefined, made: Json | undefined): string[] {
  if (sameJson(asked, made)) return [];
  if (isJsonObject(asked) && isJsonObject(made)) {
    const [before, after] = [new Map(Object.entries(asked)), new Map(Object.entries(made))];
    return [...new Set([...before.keys(), ...after.keys()])].flatMap((key) =>
      changesIn(path === "" ? key : `${path}.${key}`, before.get(key), after.get(key)),
    );
  }
  if (Array.isArray(asked) && Array.isArray(made) && asked.length === made.length)
    return asked.flatMap((item, index) => changesIn(`${path}[${index}]`, item, made[index]));
  const name = cut(path, VALUE_CHARS_MAX);
  if (made === undefined) return [`${name} is left out`];
  if (asked === undefined) return [`${name} is added as ${cut(JSON.stringify(made), VALUE_CHARS_MAX)}`];
  const [now, was] = excerpts([JSON.stringify(made), JSON.stringify(asked)]);
  return [`${name} is ${now} instead of ${was}`];
}

export function editOf({ tool, args, requestedArgs }: EditedCall): CallEdit {
  const changes = changesIn("", requestedArgs, args);
  const more = changes.length - CHANGES_MAX;
  const told = [...changes.slice(0, CHANGES_MAX), ...(more > 0 ? [`and ${more} more`] : [])];
  const text = `A person edited the call to ${tool} before approving it: ${told.join("; ")}.`;
  return { tool, text, argsDigest: digestOf(args) };
}
