import { resolve } from "node:path";
import { EXIT, type ExitCode } from "./exit.ts";
import type { Host } from "./host.ts";
import { Output } from "./terminal/output.ts";
import type { Line } from "./terminal/text.ts";

/** The flags that every command takes. */
export interface SharedFlags {
  readonly config?: string;
  readonly data?: string;
  readonly json?: boolean;
}

/** One invocation of `reprise`: all that a command needs from outside itself. */
export class Cli {
  readonly host: Host;
  readonly stdout: Output;
  readonly stderr: Output;
  /** Set once the command line is parsed, before an action runs. */
  flags: SharedFlags = {};
  exitCode: ExitCode = EXIT.ok;

  constructor(host: Host) {
    this.host = host;
    this.stdout = new Output(host.stdout, host.env);
    this.stderr = new Output(host.stderr, host.env);
  }

  /** Whether a person can be asked. */
  get isInteractive(): boolean {
    return this.host.stdin.isTTY === true && this.host.stderr.isTTY === true;
  }

  /** The absolute form of a path that the user typed. */
  path(typed: string): string {
    return resolve(this.host.cwd(), typed);
  }

  /** The command's answer, on stdout: `data` under --json, else the lines for a person. */
  print(data: unknown, describe: () => readonly Line[]): void {
    if (this.flags.json) this.stdout.json(data);
    else this.stdout.lines(describe());
  }

  /** Progress and advice, on stderr. */
  note(...lines: readonly Line[]): void {
    this.stderr.lines(lines);
  }
}
