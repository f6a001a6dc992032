// The tools that a run may call. They are fixed, and journalled, before it starts.
import { type Messenger, NoReplyError } from "@reprise/bus";
import { type Capability, learnerQueries, type RunError, type Submission } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { lookUp } from "@reprise/util/tool-names";

/** As many as `discover` shows unless it is asked for more. */
const DISCOVERED_TOOLS_MAX = 10;
const LEARNER_WAIT = { retryForMs: 30_000, timeoutMs: 45_000 };

export interface ScopeDependencies {
  readonly control: Control;
  readonly messenger: Messenger;
}

/** No patterns: every tool. `query` is the search that found them. */
export type Scope =
  { readonly patterns: string[] | undefined; readonly query?: string } | { readonly error: RunError };

const refused = (problem: string): Scope => ({
  error: { name: "ScopeError", message: `This run may call only discovered tools, but ${problem}.` },
});

/** The tools of these capabilities, and of those that they call. */
function toolsOf(names: readonly string[], all: readonly Capability[]): string[] {
  const tools: string[] = [];
  // A Set's iteration also visits what is added on the way.
  const reached = new Set(names);
  for (const name of reached) {
    const lookup = lookUp(all, name, "capability");
    if (lookup.kind !== "found") continue;
    tools.push(...lookup.found.tools);
    for (const used of lookup.found.uses) reached.add(used);
  }
  return tools;
}

async function discover(
  { control, messenger }: ScopeDependencies,
  { tenant, source, intent }: Submission,
): Promise<Scope> {
  const capabilities = await control.capabilities.latest(tenant);
  const scopeWith = (tools: readonly string[], names: readonly string[]): Scope => ({
    patterns: [...new Set([...tools, ...toolsOf(names, capabilities)])],
  });
  if (source.kind === "capability") return scopeWith([], [source.name]);
  if (!intent?.trim()) return refused(`it has no intent. Give one, or list tools in the option "tools"`);
  try {
    const request = { tenant, intent, limit: DISCOVERED_TOOLS_MAX };
    const found = await messenger.ask(learnerQueries.discover, request, LEARNER_WAIT);
    const scope = scopeWith(
      found.tools.map(({ id }) => id),
      found.capabilities.map(({ name }) => name),
    );
    return { ...scope, query: intent };
  } catch (error) {
    if (!(error instanceof NoReplyError)) throw error;
    return refused(`the learner is away. List tools in the option "tools" instead`);
  }
}

/** The run's own option wins over its tenant's default. */
export async function scopeOf(dependencies: ScopeDependencies, submission: Submission): Promise<Scope> {
  const tools =
    submission.options.tools ?? (await dependencies.control.defaults.latest(submission.tenant)).tools;
  return tools === "discovered" ? discover(dependencies, submission) : { patterns: tools };
}
