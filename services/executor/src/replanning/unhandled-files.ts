// A listing that shows one kind of file, where the steps that use it are written for another.
import { shorten } from "@reprise/run";
import { pathOfTool } from "@reprise/util/tool-names";
import { kindsPickedBy, takesOtherKinds, withoutComments } from "./extension-tests.ts";
import {
  DATA_KINDS,
  fileNamed,
  isHousekeeping,
  kindOf,
  type ListedFile,
  listedFiles,
  textsIn,
} from "./listed-files.ts";
import type { RecentResult, Step } from "./remaining-plan.ts";
import type { Need } from "./propose.ts";

const EXAMPLES_MAX = 3;
const FOLDERS_MAX = 4;
/** How much of the dependent steps is read. A program's operations hold one another's text. */
const STEPS_CHARS_MAX = 100_000;

const QUOTED = /(?<=["'`])[^"'`\n]{1,400}(?=["'`])/g;
const WORD = /[A-Z]?[a-z]+\d?|[A-Z]+\d?(?![a-z])/g;
/** After these, a kind in a tool's name is what the tool makes. */
const MAKES = /^(?:to|as|write|save|export|create|generate|render)$/i;

const kindsIn = (text: string): string[] => text.match(WORD)?.flatMap((word) => kindOf(word) ?? []) ?? [];
const inCapitals = (kinds: Iterable<string>): string =>
  Array.from(kinds, (kind) => kind.toUpperCase()).join(" and ");

/** The kinds that a plan mentions in any way, such as `parseXml` or `"a.xml"`, other than in the listed folder's name. */
function kindsMentioned(planText: string, asked: readonly string[]): Set<string> {
  const folders = asked.filter((text) => !text.includes("*") && kindsIn(text).length > 0);
  return new Set(
    kindsIn(folders.slice(0, FOLDERS_MAX).reduce((text, folder) => text.replaceAll(folder, " "), planText)),
  );
}

function kindsTakenBy(tool: string): string[] {
  const words: string[] = pathOfTool(tool).at(-1)?.match(WORD) ?? [];
  const end = words.findIndex((word) => MAKES.test(word));
  return words.slice(0, end < 0 ? undefined : end).flatMap((word) => kindOf(word) ?? []);
}

/** A file that is read by name says what was expected only if the listing should have shown it. */
function kindsOfAbsentFiles({ calls, text }: Step, { args }: RecentResult, files: ListedFile[]): string[] {
  if (calls.length === 0 || calls.some(({ effect }) => effect !== "read")) return [];
  const folders = textsIn(shorten(args));
  return (text.match(QUOTED) ?? []).flatMap((path) => {
    const wanted = fileNamed(path);
    if (!wanted || files.some(({ kind }) => kind === wanted.kind)) return [];
    const isInFolder = folders.some((folder) => path === `${folder.replace(/\/$/, "")}/${wanted.name}`);
    return isInFolder || files.some(({ stem }) => stem === wanted.stem) ? [wanted.kind] : [];
  });
}

function plannedKinds(result: RecentResult, files: ListedFile[], planText: string): Set<string> {
  let room = STEPS_CHARS_MAX;
  const steps = result.dependants.filter(({ text }) => (room -= text.length) >= 0);
  const calls = steps.flatMap((step) => step.calls);
  const text = withoutComments(steps.map((step) => step.text).join("\n"));
  if (takesOtherKinds(planText)) return new Set();
  // With no read in between, it is the listing itself that is parsed.
  const fed = new Set(result.afterRead);
  const parsesJson = steps.some((step) => fed.has(step) && step.text.includes("JSON.parse"));
  const named = [
    ...calls.flatMap(({ tool }) => kindsTakenBy(tool)),
    ...kindsPickedBy(text, planText),
    ...steps.flatMap((step) => kindsOfAbsentFiles(step, result, files)),
  ];
  return new Set(named.length === 0 && parsesJson ? ["json"] : named);
}

/** A kind that occurs anywhere in `planText` counts as handled. */
export function unhandledFiles(result: RecentResult, planText: string): Need | undefined {
  if (result.dependants.length === 0 || (result.node.effect ?? "read") !== "read") return undefined;
  const asked = textsIn(shorten(result.args));
  const files = listedFiles(result.value).filter(({ name }) => !asked.some((text) => text.endsWith(name)));
  const planned = files.length > 0 ? plannedKinds(result, files, planText) : new Set<string>();
  if (planned.size === 0) return undefined;

  const handled = planned.union(kindsMentioned(planText, asked));
  const others = files.filter((file) => !handled.has(file.kind) && !isHousekeeping(file));
  const data = planned.isDisjointFrom(DATA_KINDS) ? [] : others.filter(({ kind }) => DATA_KINDS.has(kind));
  // A filter is meant to pass over pictures and documents, unless they are all that there is.
  const isAllOther = others.length > 1 && !files.some(({ kind }) => planned.has(kind));
  const unhandled = data.length === 0 && isAllOther ? others : data;
  if (unhandled.length === 0) return undefined;

  const kinds = inCapitals(new Set(unhandled.map(({ kind }) => kind).sort()));
  const names = [...new Set(unhandled.map(({ name }) => name))];
  const examples = [...names.slice(0, EXAMPLES_MAX), ...(names.length > EXAMPLES_MAX ? ["…"] : [])];
  const found = `The result of ${result.name} lists ${kinds} files (${examples.join(", ")})`;
  return {
    trigger: {
      kind: "files",
      message: `${found}, but the plan handles only ${inCapitals(planned)}.`,
    },
    requirement: `Read or parse ${kinds} files`,
  };
}
