import type { Command } from "commander";
import type { Cli } from "../cli.ts";

export interface CommandEntry {
  readonly summary: string;
  /** `define` adds the command's arguments, flags and action. */
  load(): Promise<{ define(command: Command, cli: Cli): void }>;
}

/** Every command, under its heading in the help. A command's file is loaded only when it is named. */
export const COMMANDS: Record<string, Record<string, CommandEntry>> = {
  "Set up": {
    // init, doctor, login
  },
  Serve: {},
  Run: {},
  Decide: {},
  Steer: {},
  Audit: {},
  Discover: {
    // discover, capabilities, types
  },
  Administer: {
    // rebuild
  },
};
