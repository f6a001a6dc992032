import { type ChildProcess, spawn } from "node:child_process";
import { until } from "./until.ts";

export interface TestServer extends AsyncDisposable {
  readonly url: string;
  readonly port: number;
  /** SIGKILL. The data stays. */
  kill(): Promise<void>;
  /** Starts it again on the same port and data, killing it first if it runs. */
  restart(): Promise<void>;
  /** Ends it and removes its data. */
  stop(): Promise<void>;
}

const OUTPUT_CHARS_KEPT = 20_000;

/** A server's process, which says on stderr when it is ready. */
export class ServerProcess {
  readonly #command: readonly string[];
  readonly #readyText: string;
  #child: ChildProcess | undefined;
  #closed: Promise<unknown> = Promise.resolve();

  constructor(command: readonly string[], readyText: string) {
    this.#command = command;
    this.#readyText = readyText;
  }

  async start(): Promise<void> {
    const [program = "", ...args] = this.#command;
    const env = { ...process.env, LC_ALL: "C" };
    const child = spawn(program, args, { cwd: "/", env, stdio: ["ignore", "ignore", "pipe"] });
    const killChild = (): void => void child.kill("SIGKILL");
    let output = "";
    let isClosed = false;
    process.once("exit", killChild);
    child.stderr.on("data", (chunk) => (output = output.slice(-OUTPUT_CHARS_KEPT) + String(chunk)));
    child.on("error", (error) => (output += error.message));
    this.#child = child;
    // "close" comes when the server's own children, which share its stderr, have gone too.
    this.#closed = new Promise((resolve) => child.once("close", resolve)).then(() => {
      isClosed = true;
      process.off("exit", killChild);
    });
    await until(() => isClosed || output.includes(this.#readyText), { what: `${program} to start` });
    if (isClosed) throw new Error(`${this.#command.join(" ")} did not start:\n${output}`);
  }

  async end(signal: NodeJS.Signals): Promise<void> {
    this.#child?.kill(signal);
    await this.#closed;
  }

  async restart(): Promise<void> {
    await this.end("SIGKILL");
    await this.start();
  }
}
