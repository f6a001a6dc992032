import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { addApprovalFlags, type ApprovalFlags, approvalOf } from "../input/answers.ts";
import { fraction } from "../input/data.ts";
import { addDecisionFlags, decide, DECISION_ARGUMENT, type DecisionFlags } from "../runs/decide.ts";
import { RUN_ARGUMENT } from "../runs/find.ts";

type Flags = ApprovalFlags & DecisionFlags & { readonly confidence?: number };

export function define(command: Command, cli: Cli): void {
  addDecisionFlags(addApprovalFlags(command))
    .argument("<run>", RUN_ARGUMENT)
    .argument("[decision]", DECISION_ARGUMENT)
    .option("--confidence <0..1>", "at a guided checkpoint: how sure the agent is", fraction)
    .action(async (run: string, decision: string | undefined, flags: Flags) => {
      const approval = { ...(await approvalOf(cli, flags)), confidence: flags.confidence };
      await decide(cli, { ...flags, run, decision, action: "approve", details: () => approval });
    });
}
