// `reprise` inside the test's own process, with streams, signals and a terminal that the test controls.
import { EventEmitter } from "node:events";
import { PassThrough } from "node:stream";
import type { GatewayClient } from "@reprise/client";
import { until } from "@reprise/testing";
import { expect } from "vitest";
import { main } from "../../apps/cli/src/main.ts";
import { Project } from "./product.ts";
import { shared } from "./shared.ts";
import { CORE_SERVICES, OPERATOR_KEY } from "./system.ts";

export interface CliOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly stdin?: string | Uint8Array;
  readonly terminal?: boolean;
}

interface Outcome {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

export class CliRun {
  readonly ended: Promise<Outcome>;
  stdout = "";
  stderr = "";
  readonly #signals = new EventEmitter();
  readonly #stdin: PassThrough;
  #readUpTo = 0;

  constructor(project: Pick<Project, "path" | "env">, args: readonly string[], options: CliOptions = {}) {
    const stream = () => Object.assign(new PassThrough(), { isTTY: options.terminal === true });
    this.#stdin = stream();
    if (!options.terminal) this.#stdin.end(options.stdin);
    const host = {
      stdin: this.#stdin,
      stdout: stream().on("data", (chunk) => (this.stdout += String(chunk))),
      stderr: stream().on("data", (chunk) => (this.stderr += String(chunk))),
      env: { ...project.env, NO_COLOR: "1", ...options.env },
      cwd: () => project.path,
      on: this.#signals.on.bind(this.#signals),
      off: this.#signals.off.bind(this.#signals),
    };
    this.ended = main(args, host).then(async (code) => {
      await new Promise(setImmediate);
      return { code, stdout: this.stdout, stderr: this.stderr };
    });
  }

  /** Waits for `text` to appear on stderr, after whatever was last waited for. */
  async see(text: string): Promise<void> {
    await until(() => this.stderr.includes(text, this.#readUpTo), { what: `"${text}" on the terminal` });
    this.#readUpTo = this.stderr.indexOf(text, this.#readUpTo) + text.length;
  }

  async reply(prompt: string, keys: string): Promise<void> {
    await this.see(prompt);
    this.#stdin.write(keys);
  }

  signal(name: NodeJS.Signals): void {
    this.#signals.emit(name);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.signal("SIGTERM");
    await this.ended;
  }
}

/** Commands that run in the project. */
export function cliOf(project: Project) {
  const reprise = (args: readonly string[], options?: CliOptions) => new CliRun(project, args, options).ended;
  return {
    project,
    reprise,
    printed: async (...args: string[]) => (await reprise(args)).stdout,
    /** Parses what the command prints under --json. */
    async json<Reply>(args: readonly string[], options?: CliOptions): Promise<Reply> {
      const { stdout, stderr } = await reprise([...args, "--json"], options);
      if (stdout === "") throw new Error(stderr);
      return JSON.parse(stdout) as Reply;
    },
    atTerminal: (args: readonly string[]) => new CliRun(project, args, { terminal: true }),
  };
}

/** Commands that reach a system by its URL, with the operator's key, for all the tests of a file. */
export function remoteCli({ url }: GatewayClient) {
  return cliOf(shared(new Project(undefined, { REPRISE_URL: url, REPRISE_KEY: OPERATOR_KEY })));
}

/** Runs `reprise serve`, so that other commands in the project become its clients. It has no learner unless `flags` say so. */
export async function serveInProcess(project: Project, flags = ["--only", CORE_SERVICES.join()]) {
  const env = { REPRISE_LOG_LEVEL: process.env.TEST_LOG ?? "silent" };
  const server = new CliRun(project, ["serve", "--port", "0", "--json", ...flags], { env });
  await until(() => server.stdout || server.stderr.includes("error: "), { what: "reprise serve to start" });
  if (!server.stdout) throw new Error(server.stderr);
  return {
    ...cliOf(project),
    warnings: server.stderr,
    url: (JSON.parse(server.stdout) as { url: string }).url,
    async [Symbol.asyncDispose]() {
      server.signal("SIGTERM");
      expect((await server.ended).code).toBe(0);
    },
  };
}
