import type { Answer, Decision } from "@reprise/contracts";
import { UsageError } from "@reprise/util/usage-error";
import { Argument, type Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { valueOf } from "../../input/answers.ts";
import { objectsOf, readValue } from "../../input/data.ts";
import {
  addDecisionFlags,
  connectToAnswer,
  type DecisionFlags,
  decisionsOf,
  pickDecision,
} from "../../runs/decide.ts";
import { findRun, RUN_ARGUMENT } from "../../runs/find.ts";
import { EXIT_BY_STATUS, reportOutcome } from "../../runs/outcome.ts";
import { RunWatcher } from "../../runs/run-watcher.ts";
import { laterWriteLines } from "../../views/run.ts";

const ACTIONS: Answer["action"][] = ["approve", "reject", "answer", "retry", "resolve"];

type Operands = [run: string, decision: string, action: Answer["action"], value: string | undefined];

async function answerOf(cli: Cli, decision: Decision, [, , action, typed]: Operands): Promise<Answer> {
  if (typed === undefined) {
    if (action === "answer") throw new UsageError("Give the new answer as the last argument.");
    return action === "resolve" ? { action, value: null } : { action };
  }
  if (action === "answer") return { action, value: valueOf(typed, decision) };
  if (action === "resolve") return { action, value: await readValue(cli, typed, "The result") };
  if (action !== "approve") throw new UsageError(`"${action}" takes no value.`);
  return { action, args: objectsOf(await readValue(cli, typed, "The arguments"), "The arguments") };
}

async function fork(cli: Cli, operands: Operands, { reason, detach }: DecisionFlags): Promise<void> {
  const [run, decisionId, action] = operands;
  const reader = await cli.connectWhenReady();
  const original = await findRun(reader, run);
  const decision = pickDecision(await decisionsOf(reader, original.id), decisionId);
  const answer = await answerOf(cli, decision, operands);
  const client = await connectToAnswer(cli, decision, action);
  const forked = await client.fork(original.id, { ...answer, reason, decision: decision.id });
  cli.stderr.lines(laterWriteLines(forked));
  if (detach) return cli.print(forked, () => [forked.id]);
  const view = await new RunWatcher(cli, forked.id).untilSettled();
  reportOutcome(cli, view);
  cli.exitCode = EXIT_BY_STATUS[view.status];
}

export function define(command: Command, cli: Cli): void {
  addDecisionFlags(command)
    .argument("<run>", RUN_ARGUMENT)
    .argument("<decision>", "the id of one of its decisions")
    .addArgument(new Argument("<action>", "what to say this time").choices(ACTIONS))
    .argument("[value]", "the answer, the result to resolve with, or the arguments to approve")
    .action(() => fork(cli, command.processedArgs as Operands, command.opts()));
}
