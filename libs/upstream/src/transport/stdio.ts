// The SDK's own stdio transport caps messages at 10 MiB, ends only its direct child, and cannot say why it closed.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import type { StdioServer } from "@reprise/config";
import { batchWrites } from "@reprise/util/batched-writes";
import { messageOf } from "@reprise/util/errors";
import { within } from "@reprise/util/waiting";
import { spawn } from "cross-spawn";
import { NotSentError } from "../protocol/errors.ts";
import { LineSplitter } from "../protocol/line-splitter.ts";
import { MessageReader } from "../protocol/message-reader.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { portableCommand } from "./command-line.ts";
import { serverEnvironment } from "./environment.ts";
import { IndentedJson } from "./indented-json.ts";
import { endTree, HAS_GROUPS, killGroupWhenOrphaned } from "./process-tree.ts";

// More is kept than shown, so that the cut cannot leave half of a secret unrecognised.
const STDERR_KEPT_CHARS = 16_000;
const STDERR_SHOWN_CHARS = 1000;
const EXIT_GRACE_MS = 300;
const DRAIN_MS = 1000;

export class StdioTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;

  readonly #server: StdioServer;
  readonly #lines: LineSplitter;
  readonly #indented: IndentedJson;
  readonly #reader: MessageReader;
  readonly #redactor: Redactor;
  #child: ChildProcess | undefined;
  #stderr = "";
  #exit: string | undefined;
  #closing: Promise<void> | undefined;
  #standDown = (): void => {};
  #drained: Promise<unknown> = Promise.resolve();

  constructor(server: StdioServer, messageBytesMax: number, redactor: Redactor) {
    this.#server = server;
    this.#lines = new LineSplitter(messageBytesMax);
    this.#indented = new IndentedJson(messageBytesMax);
    this.#reader = new MessageReader((message) => this.onmessage?.(message), redactor);
    this.#redactor = redactor;
  }

  /** How the process ended, if it has, and the last that it wrote on stderr. */
  get exitReport(): string {
    const tail = this.#redactor.text(this.#stderr).trim().slice(-STDERR_SHOWN_CHARS);
    return [this.#exit, tail && `Its last output: ${tail}`].filter(Boolean).join(" ");
  }

  get hasExited(): boolean {
    return this.#exit !== undefined;
  }

  async start(): Promise<void> {
    const { cwd, env } = this.#server;
    if (this.#closing) throw new NotSentError("The server was stopped.");
    if (!existsSync(cwd)) throw new NotSentError(`Its folder ${cwd} does not exist.`);
    const { command, args } = portableCommand(this.#server, process.platform, (path) =>
      existsSync(resolve(cwd, path)),
    );
    const child = spawn(command, args, {
      cwd,
      env: serverEnvironment(env),
      detached: HAS_GROUPS,
      windowsHide: true,
    });
    this.#child = child;
    if (child.pid !== undefined) this.#standDown = killGroupWhenOrphaned(child.pid);
    this.#listen(child);
    try {
      await once(child, "spawn");
    } catch (error) {
      const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
      throw new NotSentError(
        isMissing
          ? `The command "${command}" was not found.`
          : `"${command}" cannot be run: ${messageOf(error)}`,
      );
    }
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((sent, failed) => {
      const stdin = this.#child?.stdin;
      if (!stdin?.writable || this.hasExited)
        return failed(new NotSentError("The server's process has ended."));
      this.#reader.noteSent(message);
      batchWrites(stdin);
      // Writes are batched, so a failure does not show that this one was left unread.
      stdin.write(`${JSON.stringify(message)}\n`, (error) => (error ? failed(error) : sent()));
    });
  }

  /** Closes stdin, as the protocol asks, and then ends whatever is left of the process group. */
  close(): Promise<void> {
    return (this.#closing ??= this.#end());
  }

  #listen(child: ChildProcess): void {
    this.#drained = new Promise((drained) => child.on("close", drained));
    for (const source of [child, child.stdin, child.stdout, child.stderr])
      source?.on("error", (error) => this.onerror?.(error));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_KEPT_CHARS);
    });
    child.stdout?.on("data", (chunk: Buffer) => {
      for (const line of this.#lines.push(chunk)) this.#deliver(line);
    });
    child.stdout?.on("end", () => void this.close());
    child.on("exit", (code, signal) => {
      this.#exit = signal ? `It was ended by ${signal}.` : `It exited with code ${code}.`;
      void this.close();
    });
  }

  #deliver(line: string): void {
    try {
      this.#reader.read(this.#indented.push(line));
    } catch (error) {
      this.onerror?.(error as Error);
    }
  }

  async #end(): Promise<void> {
    const child = this.#child;
    let ending: Promise<void> | undefined;
    if (child?.pid !== undefined) {
      child.stdin?.end();
      if (!this.hasExited) await within(this.#drained, EXIT_GRACE_MS);
      ending = endTree(child);
      // A reply that was written just before the end still counts.
      await Promise.race([this.#drained, ending.then(() => within(this.#drained, DRAIN_MS))]);
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
    }
    this.onclose?.();
    await ending;
    this.#standDown();
  }
}
