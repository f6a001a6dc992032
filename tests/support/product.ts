// The built product, as processes. It needs `node scripts/build.ts` first.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, globSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { GatewayClient } from "@reprise/client";
import { claimFolder } from "@reprise/data-folder";
import { tempFolder, until } from "@reprise/testing";
import { packageRoot } from "@reprise/util/package-files";
import { CORE_SERVICES, OPERATOR_KEY, untilReady } from "./system.ts";

export const LAUNCHER = join(packageRoot, "bin", "reprise.js");

/** The entry for one of the official MCP servers. */
export function officialServer(name: string, ...args: string[]): { command: string; args: string[] } {
  const file = createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`);
  return { command: process.execPath, args: [file, ...args] };
}

interface ExitResult {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  readonly stdout: string;
  readonly stderr: string;
}

export class TestProcess {
  readonly child: ChildProcessWithoutNullStreams;
  readonly ended: Promise<ExitResult>;
  stdout = "";
  stderr = "";

  constructor(child: ChildProcessWithoutNullStreams) {
    this.child = child;
    child.stdout.setEncoding("utf8").on("data", (text: string) => (this.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (this.stderr += text));
    this.ended = once(child, "close").then(([code, signal]) => {
      return { code, signal, stdout: this.stdout, stderr: this.stderr } as ExitResult;
    });
  }

  get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<ExitResult> {
    this.child.kill(signal);
    return this.ended;
  }
}

export interface ServerHandle {
  readonly process: TestProcess;
  /** Without the gateway among its services, there is nothing behind this. */
  readonly client: GatewayClient;
  /** Empty for a gateway without `--monitor-port`. */
  readonly monitorUrl: string;
}

/** A project folder with a reprise.json, and a state folder of its own. Closing it ends what it started. */
export class Project implements AsyncDisposable {
  readonly #folder = tempFolder("project");
  readonly #started: TestProcess[] = [];
  readonly path: string = join(this.#folder.path, "project");
  readonly env: NodeJS.ProcessEnv;

  constructor(config?: object, env: NodeJS.ProcessEnv = {}) {
    // Inherited, these would point a test at a real deployment.
    const inherited = Object.entries(process.env).filter(([name]) => !/^(REPRISE|OTEL)_/.test(name));
    this.env = { ...Object.fromEntries(inherited), XDG_STATE_HOME: join(this.#folder.path, "state"), ...env };
    mkdirSync(this.path);
    if (config) this.write("reprise.json", config);
  }

  write(name: string, content: string | Uint8Array | object): string {
    const file = resolve(this.path, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(
      file,
      typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
    );
    return file;
  }

  spawn(command: string, args: readonly string[], env: NodeJS.ProcessEnv = {}): TestProcess {
    const started = new TestProcess(spawn(command, args, { cwd: this.path, env: { ...this.env, ...env } }));
    this.#started.push(started);
    return started;
  }

  /** Starts `reprise ARGS`. */
  start(args: readonly string[], env?: NodeJS.ProcessEnv): TestProcess {
    return this.spawn(process.execPath, [LAUNCHER, ...args], env);
  }

  /** Runs `reprise ARGS` to its end. */
  reprise(
    args: readonly string[],
    options: { stdin?: string; env?: NodeJS.ProcessEnv } = {},
  ): Promise<ExitResult> {
    const started = this.start(args, options.env);
    started.child.stdin.on("error", () => {}).end(options.stdin);
    return started.ended;
  }

  /** Starts `reprise serve ARGS` with `OPERATOR_KEY`. With no `--only`, also waits until it is ready. */
  async serve(args: readonly string[] = [], env?: NodeJS.ProcessEnv): Promise<ServerHandle> {
    const started = this.start(["serve", "--port", "0", "--json", ...args], {
      REPRISE_ADMIN_KEY: OPERATOR_KEY,
      ...env,
    });
    await until(() => started.stdout.endsWith("}\n") || !started.isRunning, {
      what: "reprise serve to start",
    });
    if (!started.isRunning) throw new Error(`reprise serve ended:\n${(await started.ended).stderr}`);
    const { url = "", monitorUrl = "" } = JSON.parse(started.stdout) as { url?: string; monitorUrl?: string };
    if (!args.includes("--only")) await untilReady(url);
    return { process: started, client: new GatewayClient({ url, key: OPERATOR_KEY }), monitorUrl };
  }

  /** A ready server without the learner, whose database takes most of a start. */
  async serveCore(): Promise<ServerHandle> {
    const served = await this.serve(["--only", CORE_SERVICES.join()]);
    await untilReady(served.client.url);
    return served;
  }

  async close(): Promise<void> {
    await Promise.all(this.#started.map((started) => started.stop()));
    const cards = globSync(["state/reprise/*/owner.json", "project/*/owner.json"], {
      cwd: this.#folder.path,
    });
    for (const dataDir of cards.map((card) => dirname(join(this.#folder.path, card))).filter(existsSync)) {
      const claim = await claimFolder(dataDir, "leave");
      if (claim.kind === "owned") claim.lock.release();
    }
    this.#folder.remove();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
