import { randomUUID } from "node:crypto";
import type { ChatMode, ChatReply, ChatStatus } from "@reprise/contracts";
import type { Cli } from "../../core/cli.ts";
import { EXIT, type ExitCode } from "../../core/exit.ts";
import { onFirstSignal } from "../../core/signals.ts";
import { sendWithRetry } from "../../gateway/reconnecting.ts";
import { LineReader, DismissedError } from "../../input/prompt.ts";
import { bold, dim, linesOf } from "../../terminal/text.ts";
import { editLines, exchangeLines, outcomeLines } from "../../views/chat.ts";
import { ChatWatcher } from "./chat-watcher.ts";

const EXIT_BY_STATUS: Record<ChatStatus, ExitCode> = {
  completed: EXIT.ok,
  failed: EXIT.failed,
  needs_confirm: EXIT.waiting,
  queued: EXIT.waiting,
  running: EXIT.waiting,
};

export interface ChatOptions {
  readonly category?: string;
  readonly mode?: ChatMode;
  readonly conversation?: string;
  readonly quiet?: boolean;
}

/** One conversation, from the command line. */
export class ChatSession {
  readonly #cli: Cli;
  readonly #options: ChatOptions;
  readonly #watch: ChatWatcher;
  #conversation: string | undefined;

  constructor(cli: Cli, options: ChatOptions) {
    this.#cli = cli;
    this.#options = options;
    this.#watch = new ChatWatcher(cli, options.quiet === true);
    this.#conversation = options.conversation;
  }

  /** Stdout gets the answer alone, so that it can be piped. */
  async ask(text: string): Promise<ChatReply> {
    const reply = await this.#watchOwn(await this.#send(text));
    this.#conversation = reply.conversation;
    this.#cli.print(reply, () => (reply.text === "" ? [] : linesOf(reply.text)));
    this.#cli.stderr.lines(editLines(reply));
    this.#reportOutcome(reply);
    return reply;
  }

  /** Asks for messages until the person leaves, or leaves a decision for later. */
  async repl(): Promise<void> {
    const client = await this.#cli.connectWhenReady();
    const { notice } = await client.models();
    if (notice) throw new Error(notice);
    if (this.#conversation !== undefined) {
      this.#cli.stderr.lines((await client.conversation(this.#conversation)).messages.flatMap(exchangeLines));
    }
    this.#cli.note(dim("Ctrl-D leaves. The conversation is kept."));
    for (let text = await this.#read(); text !== undefined; text = await this.#read()) {
      if (text === "") continue;
      if ((await this.ask(text)).endedAt === undefined) return;
      this.#cli.note("");
    }
    this.#cli.exitCode = EXIT.ok;
  }

  /** Waits for the last message's reply, and prints the whole conversation. */
  async show(id: string): Promise<void> {
    const read = async () => (await this.#cli.connect()).conversation(id);
    const last = (await read()).messages.at(-1);
    if (last && last.endedAt === undefined) this.#reportOutcome(await this.#watch.untilSettled(last));
    const view = await read();
    this.#cli.print(view, () => view.messages.flatMap(exchangeLines));
  }

  /** Whoever presses Ctrl-C expects the reply to stop. Any other end of this process leaves it going. */
  async #watchOwn(sent: ChatReply): Promise<ChatReply> {
    const cli = this.#cli;
    using _interrupt = onFirstSignal(cli.host, ["SIGINT"], () => {
      cli.note(
        dim("Stopping. A write that is on its way is waited for; Ctrl-C again leaves without waiting."),
      );
      cli
        .connect()
        .then((client) => client.stopChat(sent))
        .catch((error: Error) => cli.warn(error.message));
    });
    return await this.#watch.untilSettled(sent);
  }

  #reportOutcome(reply: ChatReply): void {
    const isRoutine = reply.status === "completed" && reply.error === undefined;
    if (!this.#options.quiet || !isRoutine) {
      this.#cli.stderr.lines(outcomeLines(reply, this.#cli.formatCommand));
    }
    this.#cli.exitCode = EXIT_BY_STATUS[reply.status];
  }

  /** The terminal is held only while a message is typed, since a decision needs it too. */
  async #read(): Promise<string | undefined> {
    using reader = new LineReader(this.#cli.host);
    try {
      return await reader.askForText(`${this.#cli.stderr.render(bold(">"))} `);
    } catch (error) {
      if (!(error instanceof DismissedError)) throw error;
      this.#cli.note("");
      return undefined;
    }
  }

  #send(text: string): Promise<ChatReply> {
    const { category, mode } = this.#options;
    const request = { text, category, mode, conversation: this.#conversation };
    const options = { waitMs: 0, idempotencyKey: randomUUID() };
    return sendWithRetry(this.#cli, (client) => client.chat(request, options));
  }
}
