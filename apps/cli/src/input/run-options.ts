// A run's options as flags. Each flag has the name of its option.
import type { RunRequest } from "@reprise/contracts";
import { type Command, Option } from "commander";
import { commaList, fraction, wholeNumber } from "./data.ts";

export type OptionFlags = Omit<NonNullable<RunRequest["options"]>, "tools"> & { tools?: string[] };

export function addPlanFlags(command: Command): Command {
  return command
    .optionsGroup("How it is compiled:")
    .addOption(
      new Option("--fusion <strategy>", "how operations merge into tasks (default: full)").choices([
        "none",
        "sequential",
        "full",
      ]),
    )
    .option("--max-fusion-size <n>", "the most operations in one task (default: 10)", wholeNumber(1))
    .option("--no-parallel", "do not overlap independent reads");
}

export function addRunFlags(command: Command): Command {
  return addPlanFlags(command)
    .optionsGroup("How it runs:")
    .addOption(
      new Option("--mode <mode>", "who is asked before each layer: nobody, the agent, a person").choices([
        "auto",
        "guided",
        "interactive",
      ]),
    )
    .option("--confidence-threshold <0..1>", "in guided mode, ask a person below this", fraction)
    .option("--checkpoint-model <name>", "in guided mode, the model that answers when no agent does")
    .option(
      "--agent-wait-ms <ms>",
      "how long an agent has before that model is asked (default: 30000)",
      wholeNumber(0),
    )
    .addOption(
      new Option("--permission-set <set>", "no tools, only reads, or all that policy allows").choices([
        "minimal",
        "readonly",
        "standard",
      ]),
    )
    .option("--tools <patterns>", 'the tools that it may call, such as "crm:*", or "discovered"', commaList)
    .option("--speculation", "fetch the reads that are likely to come next")
    .option("--time-zone <name>", 'the zone of its local time, such as "Europe/Paris"')
    .option("--cpu-ms <ms>", "a lower limit on processor time", wholeNumber(1))
    .option("--memory-mb <mb>", "a lower limit on memory", wholeNumber(8));
}

export function optionsOf({ tools, ...flags }: OptionFlags): NonNullable<RunRequest["options"]> {
  return { ...flags, ...(tools && { tools: tools.join() === "discovered" ? "discovered" : tools }) };
}
