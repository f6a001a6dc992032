import { basename, resolve } from "node:path";
import type { GatewayClient } from "@reprise/client";
import type { Config } from "@reprise/config";
import { type ProjectPaths, resolvePaths } from "@reprise/data-folder";
import { Output } from "../terminal/output.ts";
import { type Line, yellow } from "../terminal/text.ts";
import { Connection, explicitKey } from "./connection.ts";
import { EXIT, type ExitCode } from "./exit.ts";
import type { Host } from "./host.ts";

/** The flags that every command takes. */
interface SharedFlags {
  readonly config?: string;
  readonly data?: string;
  readonly json?: boolean;
}

export function shellWord(text: string): string {
  return /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** As the user started it, since `reprise` may not be on PATH. */
function programName({ env, argv: [, launcher = ""] = [] }: Host): string {
  const { npm_lifecycle_event: script, npm_package_name: project } = env;
  if (script === "start" && project === "reprise") return "npm start --";
  if (script === "npx") return "npx reprise";
  return basename(launcher) === "reprise.js" ? `node ${shellWord(launcher)}` : "reprise";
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
      paths: () => this.paths,
      warn: (message) => this.warn(message),
    });
  }

  get paths(): ProjectPaths {
    return resolvePaths(this.flags, this.host.cwd(), this.host.env);
  }

  async loadConfig(unused?: readonly string[]): Promise<Config> {
    const { loadConfig } = await import("@reprise/config");
    const { configFile, project } = this.paths;
    return loadConfig({ file: configFile, cwd: project ?? this.host.cwd(), env: this.host.env, unused });
  }

  connect(): Promise<GatewayClient> {
    return this.connection.client();
  }

  /** Also waits until the servers' tools are known, which a gateway that has just started needs a moment for. */
  async connectWhenReady(): Promise<GatewayClient> {
    using _spinner = this.stderr.spin(() => "starting");
    return await this.connection.readyClient();
  }

  /** A command to paste, with the flags that make it reach the same runs as this invocation. */
  readonly formatCommand = (command: string, ...operands: readonly string[]): string =>
    this.#formatCommand(this.flags, command, operands);

  /** The same for a terminal in any folder and with any variables, such as that of an agent's user. */
  formatPortableCommand(command: string, ...operands: readonly string[]): string {
    if (this.host.env.REPRISE_URL) return this.formatCommand(command, ...operands);
    // The folder remembers its configuration file.
    return this.#formatCommand({ data: this.paths.dataDir }, command, operands);
  }

  #formatCommand({ config, data }: SharedFlags, command: string, operands: readonly string[]): string {
    const flags = Object.entries({ config, data }).flatMap(([name, path]) =>
      path ? [`--${name}`, path] : [],
    );
    return [programName(this.host), command, ...[...operands, ...flags].map(shellWord)].join(" ");
  }

  /** Whether a person can be asked. */
  get isInteractive(): boolean {
    return this.host.stdin.isTTY === true && this.host.stderr.isTTY === true;
  }

  /** With no terminal and no key, the caller may be an agent with a shell. */
  get actsForPerson(): boolean {
    return this.isInteractive || explicitKey(this.host.env) !== undefined;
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
