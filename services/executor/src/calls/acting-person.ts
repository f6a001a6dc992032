import { type Command, personOf, type Principal } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { ResolvedTool, Toolbox } from "../tools/toolbox.ts";

/** These choose when a run goes on, and nothing of what it sends. */
const TIMING_COMMANDS: ReadonlySet<Command["type"]> = new Set(["pause", "resume", "abort"]);

/**
 * Whose sign-in a call to the tool uses: that of whoever started, forked or continued the run. It is nobody's once
 * another person has changed the run, answered for its agent or edited the call, since they would be acting with rights that are not theirs.
 */
export function actingPerson(state: RunState, tool: ResolvedTool, call?: string): string | undefined {
  if (!tool.perPerson) return undefined;
  const person = personOf(state.submission.by);
  const isOther = (by: Principal | undefined): boolean => by !== undefined && personOf(by) !== person;
  const isChanged = state.commands.some(
    ({ command, by }) => !TIMING_COMMANDS.has(command.type) && isOther(by),
  );
  const isAnswered = state.decisions.some(
    (known) =>
      known.status === "resolved" &&
      known.decision.audience === "agent" &&
      known.answer.value !== undefined &&
      isOther(known.by),
  );
  const isEdited = state.decisions.some(
    (known) =>
      known.status === "resolved" &&
      known.answer.args !== undefined &&
      isOther(known.by) &&
      (known.decision.calls ?? []).some(({ id }) => id === call),
  );
  return isChanged || isAnswered || isEdited ? undefined : person;
}

/** Whose results of the tool a run may be given: everyone's, those of one sign-in, or with nothing, nobody's. */
export async function cacheScopeOf(
  toolbox: Toolbox,
  state: RunState,
  tool: ResolvedTool,
): Promise<string | undefined> {
  if (!tool.perPerson) return "everyone";
  const person = actingPerson(state, tool);
  return person === undefined ? undefined : toolbox.signInIdOf(state.submission.tenant, tool.server, person);
}
