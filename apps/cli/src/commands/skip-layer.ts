import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { wholeNumber } from "../input/data.ts";
import { RUN_ARGUMENT } from "../runs/find.ts";
import { steer } from "../runs/steer.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .argument("<layer>", "the layer's number, from 0", wholeNumber(0))
    .action((run: string, layer: number) => steer(cli, run, { type: "skip_layer", layer }));
}
