import type { CatalogueTool, Discovered, ProgramExample } from "@reprise/contracts";
import { observedSchema, type Shape } from "@reprise/language/shapes";
import { lookUp, pathOfTool, resolveTool } from "@reprise/util/tool-names";
import type { TenantView } from "../projection/tenant-view.ts";
import type { Query } from "../retrieval/ranker.ts";
import { intentSimilarity } from "../retrieval/similarity.ts";
import { definitionKey } from "../shapes/shape-store.ts";
import { asksOtherAction, onlyLooks } from "../text/actions.ts";
import { termsOf } from "../text/words.ts";
import { Disclosure } from "./disclosure.ts";
import { render } from "./render.ts";
import { coresOf, vocabularyOf } from "./vocabulary.ts";
import type { WorkedProgram } from "./worked-programs.ts";

const COMPARED_MAX = 300;
const TRIED_MAX = 5;
/** Of the tools that an example or a capability does not call, so many may be needed for what else is asked. */
const FURTHER_TOOLS_MAX = 2;

type Found = Pick<Discovered, "tools" | "capabilities">;

export interface ExampleSearch {
  readonly view: TenantView;
  readonly intent: string;
  /** The intent's `topicOf`. */
  readonly topic: Query;
  readonly threshold: number;
}

/** Every tool that its code names, or nothing if one is denied, has gone or has changed since it ran. */
function toolsOf({ program, usages }: WorkedProgram, view: TenantView): CatalogueTool[] | undefined {
  if (!usages.every(({ tool, digest }) => view.isCurrent(tool, digest))) return undefined;
  const tools = new Set<CatalogueTool>();
  for (const path of program.paths) {
    const named = path[0] === "cap" ? undefined : resolveTool(view.catalogue, path);
    if (named?.kind === "found" && view.offers(named.found.id)) tools.add(named.found);
    else if (named || lookUp(view.capabilities, path[1] ?? "", "capability").kind !== "found")
      return undefined;
  }
  return [...tools];
}

/** After "rename a to b", the b of "rename b to c" has another part to play, and must not be written in the old one. */
function valuesInSamePlace(intent: string, earlier: string): string[] {
  const [ours, theirs] = [coresOf(intent), coresOf(earlier)];
  return ours.filter(
    (core, i) =>
      !theirs.includes(core) || theirs.some((other, k) => other === core && theirs[k - 1] === ours[i - 1]),
  );
}

/** Nothing if it would make a change that was not asked for. */
function exampleFor(
  { view, intent }: ExampleSearch,
  { program, intent: earlier }: WorkedProgram,
  tools: CatalogueTool[],
): ReturnType<typeof render> {
  const observed = tools.flatMap((tool) => {
    const shape = view.shapes.get(definitionKey(tool.id, tool.digest));
    return shape ? [observedSchema(JSON.parse(shape) as Shape, tool)] : [];
  });
  const vocabulary = vocabularyOf(tools, observed);
  const showing = (values: readonly string[]): ReturnType<typeof render> =>
    render(program.pieces ?? [], new Disclosure(vocabulary, { intent, earlier, values }));
  if (tools.every(({ effect }) => effect === "read") && !program.paths.some(([server]) => server === "cap"))
    return showing(coresOf(intent));
  if (asksOtherAction(intent, earlier)) return undefined;
  const shown = showing(valuesInSamePlace(intent, earlier));
  const isSameRequest = coresOf(intent).join(" ") === coresOf(earlier).join(" ");
  if (shown?.args.length !== 0 || isSameRequest || onlyLooks(earlier)) return shown;
  // With nothing to fill in, it would do the earlier job as soon as it was pasted.
  const guarded = showing([]);
  return guarded?.args.length ? guarded : undefined;
}

/** The found tools that `job` does not call, but for the best one and those named by words that its intent lacks. */
function spareTools(
  found: Found,
  intent: string,
  job: { intent: string; tools: readonly string[] },
): string[] {
  const further = new Set(termsOf(intent)).difference(new Set(termsOf(job.intent)));
  const others = found.tools.map(({ id }) => id).filter((id, rank) => rank > 0 && !job.tools.includes(id));
  const isAskedFor = (id: string): boolean =>
    termsOf(pathOfTool(id)[1] ?? "").some((term) => further.has(term));
  const needed = others.filter(isAskedFor).slice(0, FURTHER_TOOLS_MAX);
  return others.filter((id) => !needed.includes(id));
}

function bestExample(
  search: ExampleSearch,
  found: Found,
): { example: ProgramExample; intent: string } | undefined {
  const { view, topic, threshold } = search;
  const foundIds = new Set(found.tools.map(({ id }) => id));
  const candidates = view.programs.all.filter(({ usages }) => usages.some(({ tool }) => foundIds.has(tool)));
  const alike = candidates.slice(0, COMPARED_MAX).flatMap((worked) => {
    const score = intentSimilarity(
      topic,
      { intent: worked.topic, vector: view.vectorOf(worked.topic) },
      threshold,
    );
    return score === undefined ? [] : [{ worked, score }];
  });
  for (const { worked, score } of alike.sort((a, b) => b.score - a.score).slice(0, TRIED_MAX)) {
    const { fingerprint = "", intent } = worked;
    const tools = view.isDisabled(fingerprint) ? undefined : toolsOf(worked, view);
    if (!tools) continue;
    const ids = tools.map(({ id }) => id);
    const isCovered = found.capabilities.some(
      (each) =>
        each.fingerprints.includes(fingerprint) ||
        (each.score >= score && ids.every((id) => each.tools.includes(id))),
    );
    if (isCovered) return undefined;
    const shown = exampleFor(search, worked, tools);
    if (shown) return { example: { ...shown, tools: ids, score }, intent };
  }
  return undefined;
}

/** The program that worked for the likest intent, and the tools that it or a capability leaves no need for. */
export function findExample(search: ExampleSearch, found: Found): Pick<Discovered, "example" | "spare"> {
  const best = bestExample(search, found);
  const job = best ? { intent: best.intent, tools: best.example.tools } : found.capabilities[0];
  const spare = job ? spareTools(found, search.topic.intent, job) : [];
  return { ...(best && { example: best.example }), ...(spare.length > 0 && { spare }) };
}
