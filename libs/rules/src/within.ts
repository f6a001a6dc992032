// Whether a path is in a folder, going by the text alone. What a server could read in two ways is an error.

const PATH_CHARS_MAX = 4096;
const DRIVE = /^[a-z]:[\\/]/i;

interface Path {
  /** `/`, a drive such as `C:/`, or nothing for a relative path. */
  readonly root: string;
  readonly segments: readonly string[];
}

function obstacleIn(text: string): string | undefined {
  if (text === "") return "is empty";
  if (text.length > PATH_CHARS_MAX) return `has more than ${PATH_CHARS_MAX} characters`;
  if (/\p{Cc}/u.test(text)) return "has a control character";
  if (/^[\s~$%]/.test(text)) return "starts with a space, ~ or a variable";
  if (DRIVE.test(text)) return /:|~\d/.test(text.slice(2)) ? "names a stream or a short name" : undefined;
  if (/^[^/]*:/.test(text)) return "is a URL";
  if (text.includes("\\")) return "has a backslash";
  return text.startsWith("//") ? "may name another machine" : undefined;
}

/** Throws if the text is no plain path. */
export function parsePath(text: string, what = "path"): Path {
  const obstacle = obstacleIn(text);
  if (obstacle) throw new Error(`within() cannot judge a ${what} that ${obstacle}`);
  const root = DRIVE.test(text) ? `${text.charAt(0).toUpperCase()}:/` : text.startsWith("/") ? "/" : "";
  const segments: string[] = [];
  for (const segment of text.slice(root.length).split(/[\\/]/)) {
    if (segment === "" || segment === ".") continue;
    if (segment !== "..") segments.push(segment);
    else if (segments.pop() === undefined && root === "")
      throw new Error(`within() cannot judge a relative ${what} that climbs out with ..`);
  }
  return { root, segments };
}

/** Windows drops the dots and spaces at the end of a name. */
function trimName(name: string): string {
  const trimmed = name.trim();
  const end = trimmed.split("").findLastIndex((char) => char !== "." && char !== " ") + 1;
  return end === 0 ? trimmed : trimmed.slice(0, end);
}

/** What a server or its file system may do to a path before it looks for the file. */
const READINGS: readonly ((text: string) => string)[] = [
  (text) =>
    text.replace(/(?:%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll("%", ""), "hex").toString()),
  (text) => text.normalize("NFKC").replace(/\p{Cf}/gu, ""),
  (text) => text.toUpperCase().toLowerCase(),
  (text) => text.replace(/[^\\/]+/g, trimName),
];

function isInside(path: Path, folder: Path): boolean {
  if (path.root.length !== folder.root.length) {
    const kind = path.root === "" ? "a relative path" : "a path of another kind";
    throw new Error(`within() cannot compare ${kind} with this folder`);
  }
  if (path.root !== folder.root) return false;
  const parting = folder.segments.findIndex((segment, index) => segment !== path.segments[index]);
  if (/[*?]/.test(path.segments[parting] ?? "")) throw new Error("within() cannot judge a wildcard");
  return parting < 0;
}

/** Tries it with and without each reading, and throws unless all agree. */
function isPathWithin(path: string, folder: string, [read, ...others] = READINGS): boolean {
  if (!read) return isInside(parsePath(path), parsePath(folder, "folder"));
  const answer = isPathWithin(path, folder, others);
  const [readPath, readFolder] = [read(path), read(folder)];
  const isSame = readPath === path && readFolder === folder;
  if (isSame || isPathWithin(readPath, readFolder, others) === answer) return answer;
  throw new Error("within() cannot judge a path whose place depends on case, encoding or trailing dots");
}

/** A list has an answer only if all of its paths agree, since the rule may be one that allows or one that denies. */
export function within(paths: unknown, folder: string): boolean {
  const list: unknown[] = Array.isArray(paths) ? paths : [paths];
  if (!list.every((path) => typeof path === "string"))
    throw new Error("within() takes a path, or a list of paths, as text");
  const answers = new Set(list.map((path) => isPathWithin(path, folder)));
  if (answers.size === 0) throw new Error("within() cannot judge an empty list");
  if (answers.size > 1) throw new Error("within() was given paths both inside and outside the folder");
  return answers.has(true);
}
