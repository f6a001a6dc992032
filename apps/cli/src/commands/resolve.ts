import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { readValue } from "../input/data.ts";
import { addDecisionFlags, decide, DECISION_ARGUMENT, type DecisionFlags } from "../runs/decide.ts";
import { RUN_ARGUMENT } from "../runs/find.ts";

export function define(command: Command, cli: Cli): void {
  addDecisionFlags(command)
    .argument("<run>", RUN_ARGUMENT)
    .argument("[result]", "what the call gives the program: JSON or @file", "null")
    .option("--decision <id>", DECISION_ARGUMENT)
    .action(async (run: string, result: string, flags: DecisionFlags & { decision?: string }) => {
      const value = await readValue(cli, result, "The result");
      await decide(cli, { ...flags, run, action: "resolve", details: () => ({ value }) });
    });
}
