// Finds the kinds of file that some code picks out by their extension, leaving the rest.
import { kindOf } from "./listed-files.ts";

/** `".json"`, `"*.json"` and `/\.json$/`, or a bare `"json"` that is compared with the end of a name. */
const EXTENSION =
  /(?:["'`]|\*|\\)\.\(?(?:\?:)?(\w+)|(?:endsWith\(|(?:pop\(\)|at\(-1\)|\bext\w*)\S{0,20} [=!]==? )["'`](\w+)/g;
/** `name + ".json"` and `name.replace(old, ".json")` make a name. */
const MAKES_NAME = /(?:\+ ?|\.replace\([^\n]{1,60}, ?)["'`]\.\w+/g;
/** `!name.endsWith(".json")` keeps all other kinds, unless what it guards gives up on them. */
const EXCLUDES =
  /![\w.()]{1,60}\.(?:endsWith|includes)\(["'`]\.?(\w+)["'`]\)(?![^;{\n]{0,80}\) ?(?:\{\s*)?(?:continue|return|throw)\b)/g;
/** `name.endsWith(".json") ? a : b` has a way for all other kinds. */
const BRANCHES =
  /["'`]\.?(\w+)["'`]\)(?: \? |\)(?:[^;\n]{1,200};| ?\{(?:[^{}]|\{[^{}]{0,100}\}){0,400}\})\s*else\s+(?!if\b|\{?\s*(?:continue|throw|console)\b))/g;
const CONSTANT = /\bconst (\w+) = (["'`[/][^\n;]{1,200})/g;
/** As in `endsWith(END)` and `KINDS.includes(end)`, but not `name + END`. */
const TESTED_NAME = /(?<=(?:endsWith|includes|match)\(|== )\w+|\b\w+(?=\.(?:includes|some|test)\()/g;
const COMMENT = /(?<=^|[\s;])(?:\/\/.*|\/\*[^]*?(?:\*\/|(?![^])))/gm;

export const withoutComments = (code: string): string => code.replace(COMMENT, " ");

const kindsMatching = (text: string, pattern: RegExp): Set<string> =>
  new Set([...text.matchAll(pattern)].flatMap(([, dotted, bare = ""]) => kindOf(dotted ?? bare) ?? []));

/** `steps` is the code that uses a listing. It may name constants of the whole `program`. */
export function kindsPickedBy(steps: string, program: string): Set<string> {
  const names = new Set(steps.match(TESTED_NAME));
  const constants = [...program.matchAll(CONSTANT)].flatMap(([, name = "", value = ""]) =>
    names.has(name) ? value : [],
  );
  return kindsMatching([steps, ...constants].join("\n").replace(MAKES_NAME, ""), EXTENSION);
}

/** Whether the program picks a kind out only to treat it apart, and goes on with the rest. */
export function takesOtherKinds(program: string): boolean {
  return [EXCLUDES, BRANCHES].some((pattern) => kindsMatching(program, pattern).size > 0);
}
