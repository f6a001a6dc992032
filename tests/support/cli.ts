// `reprise` inside the test's own process, with streams, signals and a terminal that the test controls.
import { EventEmitter } from "node:events";
import { PassThrough } from "node:stream";
import { until } from "@reprise/testing";
import { main } from "../../apps/cli/src/main.ts";
import type { Project } from "./product.ts";

export interface InvocationOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly stdin?: string | Uint8Array;
  readonly terminal?: boolean;
}

interface Outcome {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

export class Invocation {
  readonly ended: Promise<Outcome>;
  stdout = "";
  stderr = "";
  readonly #signals = new EventEmitter();
  readonly #stdin: PassThrough;
  #readUpTo = 0;

  constructor(project: Project, args: readonly string[], options: InvocationOptions = {}) {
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

export interface ServedProject {
  reprise(args: readonly string[], options?: InvocationOptions): Promise<Outcome>;
  /** Parses what the command prints under --json. */
  json<Reply>(args: readonly string[], options?: InvocationOptions): Promise<Reply>;
  atTerminal(args: readonly string[]): Invocation;
  readonly url: string;
  stop(): Promise<Outcome>;
}

/** Runs `reprise serve` without the learner, so that other invocations in the project become its clients. */
export async function serveInProcess(project: Project): Promise<ServedProject> {
  const args = ["serve", "--port", "0", "--json", "--only", "gateway,analyzer,optimizer,executor"];
  const server = new Invocation(project, args, {
    env: { REPRISE_LOG_LEVEL: process.env.TEST_LOG ?? "silent" },
  });
  await until(() => server.stdout || server.stderr, { what: "reprise serve to start" });
  if (server.stderr) throw new Error(server.stderr);
  const reprise: ServedProject["reprise"] = (words, options) => new Invocation(project, words, options).ended;
  return {
    reprise,
    async json(words, options) {
      const { stdout, stderr } = await reprise([...words, "--json"], options);
      if (stdout === "") throw new Error(stderr);
      return JSON.parse(stdout) as never;
    },
    atTerminal: (words) => new Invocation(project, words, { terminal: true }),
    url: (JSON.parse(server.stdout) as { url: string }).url,
    stop() {
      server.signal("SIGTERM");
      return server.ended;
    },
  };
}
