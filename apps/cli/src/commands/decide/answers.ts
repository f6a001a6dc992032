// The commands that answer a decision.
import { type Command, Option } from "commander";
import type { Cli } from "../../core/cli.ts";
import { addApprovalFlags, type ApprovalFlags, approvalOf, valueOf } from "../../input/answers.ts";
import { fraction, readValue } from "../../input/data.ts";
import { type ApproveAllFlags, previewApproval } from "../../runs/approve-all.ts";
import { addDecisionFlags, decide, DECISION_ARGUMENT, type DecisionFlags } from "../../runs/decide.ts";
import { RUN_ARGUMENT } from "../../runs/find.ts";

type ApproveFlags = ApprovalFlags & ApproveAllFlags & DecisionFlags & { readonly confidence?: number };

export function approve(command: Command, cli: Cli): void {
  addDecisionFlags(addApprovalFlags(command))
    .argument("<run>", RUN_ARGUMENT)
    .argument("[decision]", DECISION_ARGUMENT)
    .option("--all", "show the calls that would follow, and approve them too")
    .addOption(
      new Option("--preview <id>", "approve all the calls that `show` listed under this id").conflicts("all"),
    )
    .addOption(
      new Option("--leave-out <numbers>", "calls that are to ask again, such as 3,5-7").conflicts([
        "grant",
        "always",
        "likeThis",
        "readOnly",
      ]),
    )
    .option("--confidence <0..1>", "at a guided checkpoint: how sure the agent is", fraction)
    .action(async (run: string, decision: string | undefined, flags: ApproveFlags) => {
      const approval = { ...(await approvalOf(cli, flags)), confidence: flags.confidence };
      await decide(cli, {
        ...flags,
        run,
        decision,
        action: "approve",
        details: async (subject, client) => ({
          ...approval,
          ...(await previewApproval(cli, client, subject, flags)),
        }),
      });
    });
}

function plainAnswer(command: Command, cli: Cli, action: "reject" | "retry" | "reuse"): void {
  addDecisionFlags(command)
    .argument("<run>", RUN_ARGUMENT)
    .argument("[decision]", DECISION_ARGUMENT)
    .action((run: string, decision: string | undefined, flags: DecisionFlags) =>
      decide(cli, { ...flags, run, decision, action }),
    );
}

export const reject = (command: Command, cli: Cli): void => plainAnswer(command, cli, "reject");
export const retry = (command: Command, cli: Cli): void => plainAnswer(command, cli, "retry");
export const reuse = (command: Command, cli: Cli): void => plainAnswer(command, cli, "reuse");

export function answer(command: Command, cli: Cli): void {
  addDecisionFlags(command)
    .argument("<run>", RUN_ARGUMENT)
    .argument("<value>", "text, a choice, yes or no, or JSON if the question has a schema")
    .option("--decision <id>", DECISION_ARGUMENT)
    .action((run: string, typed: string, flags: DecisionFlags & { decision?: string }) =>
      decide(cli, {
        ...flags,
        run,
        action: "answer",
        details: ({ decision }) => ({ value: valueOf(typed, decision) }),
      }),
    );
}

export function resolve(command: Command, cli: Cli): void {
  addDecisionFlags(command)
    .argument("<run>", RUN_ARGUMENT)
    .argument("[result]", "what the call gives the program: JSON or @file", "null")
    .option("--decision <id>", DECISION_ARGUMENT)
    .action(async (run: string, result: string, flags: DecisionFlags & { decision?: string }) => {
      const value = await readValue(cli, result, "The result");
      await decide(cli, { ...flags, run, action: "resolve", details: () => ({ value }) });
    });
}
