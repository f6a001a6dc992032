import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { valueOf } from "../input/answers.ts";
import { addDecisionFlags, decide, DECISION_ARGUMENT, type DecisionFlags } from "../runs/decide.ts";
import { RUN_ARGUMENT } from "../runs/find.ts";

export function define(command: Command, cli: Cli): void {
  addDecisionFlags(command)
    .argument("<run>", RUN_ARGUMENT)
    .argument("<value>", "text, a choice, yes or no, or JSON if the question has a schema")
    .option("--decision <id>", DECISION_ARGUMENT)
    .action((run: string, typed: string, flags: DecisionFlags & { decision?: string }) =>
      decide(cli, {
        ...flags,
        run,
        action: "answer",
        details: (asked) => ({ value: valueOf(typed, asked) }),
      }),
    );
}
