import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { readProgram } from "../../input/program.ts";
import { addPlanFlags, type OptionFlags, optionsOf } from "../../input/run-options.ts";
import { diagnosticLines } from "../../views/diagnostics.ts";
import { planMermaid } from "../../views/plan-mermaid.ts";
import { planTree } from "../../views/plan-tree.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<file>", "a program, or a task list in JSON or YAML; - for standard input")
    .option("--mermaid", "print a Mermaid flowchart");
  addPlanFlags(command).action(
    async (file: string, { mermaid, ...options }: OptionFlags & { mermaid?: boolean }) => {
      if (mermaid && cli.flags.json) throw new UsageError("Give --mermaid or --json, not both.");
      const program = await readProgram(cli, file);
      const client = await cli.connectWhenReady();
      const plan = await client.plan({ ...program, options: optionsOf(options) });
      cli.print(plan, () =>
        mermaid ? planMermaid(plan) : [...planTree(plan), ...diagnosticLines(plan.diagnostics)],
      );
    },
  );
}
