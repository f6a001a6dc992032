import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { addDecisionFlags, decide, DECISION_ARGUMENT, type DecisionFlags } from "../runs/decide.ts";
import { RUN_ARGUMENT } from "../runs/find.ts";

export function define(command: Command, cli: Cli): void {
  addDecisionFlags(command)
    .argument("<run>", RUN_ARGUMENT)
    .argument("[decision]", DECISION_ARGUMENT)
    .action((run: string, decision: string | undefined, flags: DecisionFlags) =>
      decide(cli, { ...flags, run, decision, action: "reject" }),
    );
}
