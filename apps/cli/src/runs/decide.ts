// What the commands that answer a decision have in common.
import type { GatewayClient } from "@reprise/client";
import type { Answer, Decision, RunView } from "@reprise/contracts";
import type { DecisionToReview } from "@reprise/review";
import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { Cli } from "../core/cli.ts";
import { answerCommands } from "../views/decision.ts";
import { findRun } from "./find.ts";
import { reportOutcome } from "./outcome.ts";
import { eventsOf, RunWatcher } from "./run-watcher.ts";

export const DECISION_ARGUMENT = "the decision's id, if the run has several open";

const KINDS_BY_ACTION: Record<Answer["action"], readonly Decision["kind"][]> = {
  approve: ["approval", "checkpoint"],
  reject: ["approval", "checkpoint", "in_doubt", "question", "repeat"],
  answer: ["question"],
  retry: ["in_doubt", "repeat"],
  reuse: ["repeat"],
  resolve: ["in_doubt"],
};

export interface DecisionFlags {
  readonly reason?: string;
  readonly detach?: boolean;
}

export function addDecisionFlags(command: Command): Command {
  return command
    .option("--reason <text>", "why, for the record")
    .option("--detach", "do not stay to see how the run goes on");
}

/** The gateway is told that a caller who may be an agent is one. */
export async function connectAsCaller(cli: Cli): Promise<GatewayClient> {
  const client = await cli.connect();
  return cli.actsForPerson ? client : client.withRole("agent");
}

/** Anyone who could abort a run may also say no to it. */
export function connectToAnswer(
  cli: Cli,
  { audience }: Decision,
  action: Answer["action"],
): Promise<GatewayClient> {
  if (action === "reject") return cli.connect();
  if (audience === "person" && !cli.actsForPerson) {
    throw new Error(
      "This decision is for a person. Run the command at a terminal, or set REPRISE_KEY to an approver's key.",
    );
  }
  return connectAsCaller(cli);
}

/** Every decision that the run has opened, oldest first. */
export async function decisionsOf(client: GatewayClient, run: string): Promise<Decision[]> {
  const decisions = [];
  for await (const event of eventsOf(client, run)) {
    if (event.type === "decision.opened") decisions.push(event.decision);
  }
  return decisions;
}

export function pickDecision(decisions: readonly Decision[], id: string): Decision {
  const decision = decisions.find((candidate) => candidate.id === id);
  if (decision) return decision;
  const known = decisions.map((other) => `${other.id} (${other.kind})`).join(", ");
  throw new Error(`The run has no decision "${id}". It has ${known || "none"}.`);
}

function onlyOpenDecision(cli: Cli, { id, status, pending }: RunView, action: Answer["action"]): Decision {
  const [decision, ...others] = pending.filter(({ kind }) => KINDS_BY_ACTION[action].includes(kind));
  if (decision && others.length === 0) return decision;
  if (pending.length === 0) throw new Error(`Run ${id} is ${status}, and has nothing to ${action}.`);
  const commands = pending
    .flatMap((open) => answerCommands(id, open))
    .map((command) => `  ${cli.formatCommand(command)}`);
  const problem = decision ? "has several decisions open" : `has nothing to ${action}`;
  throw new UsageError([`Run ${id} ${problem}. Use one of:`, ...commands].join("\n"));
}

interface DecideOptions extends DecisionFlags {
  readonly run: string;
  readonly decision?: string | undefined;
  readonly action: Answer["action"];
  details?(subject: DecisionToReview, client: GatewayClient): Partial<Answer> | Promise<Partial<Answer>>;
}

/** Answers, then stays with the run. The exit code says whether the answer was taken, not how the run ended. */
export async function decide(cli: Cli, options: DecideOptions): Promise<void> {
  const { action, reason, decision: id } = options;
  const reader = await cli.connect();
  const view = await findRun(reader, options.run);
  const decision =
    id === undefined
      ? onlyOpenDecision(cli, view, action)
      : (view.pending.find((open) => open.id === id) ?? pickDecision(await decisionsOf(reader, view.id), id));
  const client = await connectToAnswer(cli, decision, action);
  const details = await options.details?.({ run: view.id, intent: view.intent, decision }, client);
  const watch = options.detach ? undefined : new RunWatcher(cli, view.id);
  await watch?.skipHistory();
  const answered = await client.decide(view.id, decision.id, { ...details, action, reason });
  reportOutcome(cli, (await watch?.untilSettled()) ?? answered);
}
