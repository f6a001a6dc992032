import type { Command, KeySearch, Plan, Principal, RunEvent } from "@reprise/contracts";
import type { Json } from "@reprise/util/json";
import { accept, type Decided, refuse } from "./decided.ts";
import type { RunState } from "./state.ts";
import { heldCall, revisionFor } from "./steering.ts";

export interface CommandRequest {
  readonly id: string;
  readonly command: Command;
  readonly by: Principal;
  /** The compiled tasks of `revisionFor`. The executor adds this; a check ahead of it does without. */
  readonly plan?: Plan | undefined;
  readonly proposal?: Json | undefined;
  readonly searches?: KeySearch[] | undefined;
}

/** An approval that was asked for the old arguments must not stand for the new ones. */
function voidedApproval(state: RunState, command: Command, at: number): RunEvent[] {
  const decision = command.type === "modify_args" ? heldCall(state, command.task)?.decision : undefined;
  if (decision === undefined) return [];
  return [{ type: "decision.withdrawn", at, decision, reason: "The call's arguments were changed." }];
}

export function decideCommand(state: RunState, request: CommandRequest, now: number): Decided {
  const { id, command } = request;
  const known = state.commands.get(id);
  if (known) return known.refusal ? { kind: "refused", refusal: known.refusal } : accept();
  if (state.outcome) {
    if (command.type === "abort" && state.outcome.status === "aborted") return accept();
    const ended = `The run has already ${state.outcome.status === "aborted" ? "been " : ""}${state.outcome.status}.`;
    const remedy = `To go on without repeating its writes, run the whole program again with continues: "${state.submission.run}".`;
    return refuse("too_late", ["resume", "replan"].includes(command.type) ? `${ended} ${remedy}` : ended);
  }
  const revision = revisionFor(state, command);
  if (revision.kind === "refused") return revision;
  return accept(...voidedApproval(state, command, now), { type: "command.accepted", at: now, ...request });
}
