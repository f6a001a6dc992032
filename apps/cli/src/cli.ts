import { resolve } from "node:path";
import type { GatewayClient } from "@reprise/client";
import type { Config } from "@reprise/config";
import { Connection } from "./connection.ts";
import { findPlace, type Place } from "./folder/place.ts";
import { EXIT, type ExitCode } from "./exit.ts";
import type { Host } from "./host.ts";
import { Output } from "./terminal/output.ts";
import { type Line, yellow } from "./terminal/text.ts";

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
  readonly connection: Connection;
  /** Set once the command line is parsed, before an action runs. */
  flags: SharedFlags = {};
  exitCode: ExitCode = EXIT.ok;

  constructor(host: Host) {
    this.host = host;
    this.stdout = new Output(host.stdout, host.env);
    this.stderr = new Output(host.stderr, host.env);
    this.connection = new Connection({
      env: host.env,
      place: () => this.place,
      warn: (message) => this.warn(message),
    });
  }

  get place(): Place {
    return findPlace(this.flags, this.host.cwd(), this.host.env);
  }

  async loadConfig(): Promise<Config> {
    const { loadConfig } = await import("@reprise/config");
    return loadConfig({ file: this.place.configFile, cwd: this.host.cwd(), env: this.host.env });
  }

  connect(): Promise<GatewayClient> {
    return this.connection.client();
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

  warn(message: string): void {
    this.note([yellow("warning: "), message]);
  }
}
