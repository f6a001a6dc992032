import type { ListedTask } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { readObject } from "../input/data.ts";
import { RUN_ARGUMENT } from "../runs/find.ts";
import { steer } from "../runs/steer.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .argument("<task>", 'JSON or @file, such as {"id": "check", "tool": "server:tool", "args": {}}')
    .action(async (run: string, typed: string) => {
      const task = (await readObject(cli, typed, "The task")) as ListedTask;
      await steer(cli, run, { type: "inject_task", task });
    });
}
