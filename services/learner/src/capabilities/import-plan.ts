// What a file's programs add to a tenant's capabilities: all of them, or none.
import { type Capability, type ImportedCapability, RefusedError } from "@reprise/contracts";
import { type Catalogue, digestsIn, versionsOf, withCallees } from "@reprise/control";
import { canonicalJson } from "@reprise/util/json";
import { lookUp, resolveTool, withoutStyle } from "@reprise/util/tool-names";
import type { FileProgram } from "../programs/file-format.ts";
import { digest } from "../text/digest.ts";
import { CAPABILITIES_MAX, type CapabilityState, evolveStore } from "./capability-store.ts";
import { defineCapability } from "./definition.ts";
import { writtenCode } from "./export-file.ts";
import { activated } from "./health.ts";
import { callsItself } from "./replacement.ts";
import { nextVersion, tooManyVersions } from "./version-rules.ts";

const PROBLEMS_SHOWN_MAX = 10;
const DIGEST_CHARS = 24;

interface ImportPlan {
  readonly current: Capability[];
  readonly kept: Capability[];
  readonly report: ImportedCapability[];
}

export function importRefusal(problems: readonly string[]): RefusedError {
  const all = [...new Set(problems)];
  const more = all.length - PROBLEMS_SHOWN_MAX;
  const lines = [
    ...all.slice(0, PROBLEMS_SHOWN_MAX),
    ...(more > 0 ? [`There are ${more} more problems.`] : []),
  ];
  return new RefusedError("invalid_request", ["Nothing was imported.", ...lines].join("\n"));
}

function holderOf(name: string, capabilities: readonly Capability[]): Capability | undefined {
  const plain = withoutStyle(name);
  return capabilities.find((each) =>
    [each.name, ...each.formerNames].some((it) => withoutStyle(it) === plain),
  );
}

function missingIn({ reach }: FileProgram, catalogue: Catalogue, known: readonly Capability[]): string[] {
  return reach.paths.flatMap((path) => {
    if (path[0] === "cap") {
      const used = lookUp(known, path[1] ?? "", "capability");
      return used.kind === "found" ? [] : [used.message];
    }
    const tool = resolveTool(catalogue, path);
    if (tool.kind !== "found") return [tool.message];
    return tool.found.verdict === "deny" ? [`Policy denies ${tool.found.id}.`] : [];
  });
}

/** It stays the same when the version is later edited, so that the file is still recognized. */
function contentId({ name, intent, code, parameters }: FileProgram | Capability): string {
  const content = [withoutStyle(name), intent, writtenCode(code), canonicalJson(parameters)];
  return `import-${digest(JSON.stringify(content)).slice(0, DIGEST_CHARS)}`;
}

function defined(
  program: FileProgram,
  catalogue: Catalogue,
  known: readonly Capability[],
  now: number,
): Capability {
  const example = { id: contentId(program), intent: program.intent, tools: [], capabilities: [] };
  const draft = { ...program, fingerprints: [program.fingerprint], example };
  return { ...defineCapability(draft, catalogue, known, now), source: "imported" };
}

/** Each with the tools of the capabilities that it calls, as one that is learned from a run has. */
function definedAll(
  programs: readonly FileProgram[],
  catalogue: Catalogue,
  local: readonly Capability[],
  now: number,
): Capability[] {
  const fresh = [...Map.groupBy(programs, ({ name }) => name).values()]
    .flatMap((versions) => versions.slice(0, 1))
    .filter(({ name }) => !holderOf(name, local));
  // Which of the others each calls can be resolved only once all their names are known.
  const names = [...local, ...fresh.map((each) => defined(each, catalogue, local, now))];
  const known = [...local, ...fresh.map((each) => defined(each, catalogue, names, now))];
  const problems: string[] = [];
  const all = programs.map((program) => {
    const own = defined(program, catalogue, known, now);
    const cycle = callsItself(own, known) ? ["It calls itself, directly or through others."] : [];
    problems.push(
      ...[...missingIn(program, catalogue, known), ...cycle].map((it) => `${program.name}: ${it}`),
    );
    const tools = [...new Set(withCallees(own, known).flatMap((each) => each.tools))];
    const available = { digests: digestsIn(catalogue), capabilities: known };
    return { ...activated({ ...own, tools }, available, now), awaitsCheck: true as const };
  });
  if (problems.length > 0) throw importRefusal(problems);
  return all;
}

/** A new capability must not quietly call other code than the file gave it. */
function awaitingOthers(capability: Capability, plan: ImportPlan, state: CapabilityState): Capability {
  for (const used of withCallees(capability, state.capabilities)) {
    const inFile = plan.report.find(({ name }) => name === used.name);
    if (!inFile || inFile.version === used.version) continue;
    const problem = `It was written for version ${inFile.version} of ${used.name}, and version ${used.version} is current.`;
    plan.report.find(({ name }) => name === capability.name)?.notes.push(`${problem} So it is disabled.`);
    return { ...capability, status: "disabled", problem };
  }
  return capability;
}

/** A name that exists goes on doing what it did: an imported version of it waits for a person to choose it. */
export function planImport(
  programs: readonly FileProgram[],
  before: CapabilityState,
  catalogue: Catalogue,
  now: number,
): ImportPlan {
  const plan: ImportPlan = { current: [], kept: [], report: [] };
  let state = before;
  for (const [i, imported] of definedAll(programs, catalogue, before.capabilities, now).entries()) {
    const notes = [...(programs[i]?.notes ?? [])];
    if (imported.isOpen)
      notes.push("Its code does not name every tool that it may call, so not all were checked.");
    const record = ({ name, version }: Capability, outcome: ImportedCapability["outcome"]): void =>
      void plan.report.push({ name, version, outcome, notes });
    const holder = holderOf(imported.name, state.capabilities);
    if (!holder) {
      plan.current.push(imported);
      state = evolveStore(state, { type: "capability.defined", capability: imported });
      record(imported, "added");
      continue;
    }
    const same = versionsOf(holder, state).find((each) =>
      [each.fromRun, contentId(each)].includes(imported.fromRun),
    );
    if (same) {
      record(same, "unchanged");
      continue;
    }
    const excess = tooManyVersions(holder, state);
    if (excess) throw importRefusal([excess]);
    const version = { ...nextVersion(holder, imported, state), heldBack: "it was imported" };
    plan.kept.push(version);
    state = evolveStore(state, { type: "capabilities.added", current: [], kept: [version] });
    record(version, "kept");
  }
  if (state.capabilities.length > CAPABILITIES_MAX)
    throw importRefusal([`A tenant can have ${CAPABILITIES_MAX} capabilities.`]);
  return { ...plan, current: plan.current.map((each) => awaitingOthers(each, plan, state)) };
}
