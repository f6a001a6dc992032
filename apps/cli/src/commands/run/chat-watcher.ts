import type { GatewayClient } from "@reprise/client";
import type { ChatReply } from "@reprise/contracts";
import type { Cli } from "../../core/cli.ts";
import { reconnecting } from "../../gateway/reconnecting.ts";
import { RunWatcher } from "../../runs/run-watcher.ts";
import { progressLines } from "../../views/chat.ts";

/** Stays with a conversation: shows its progress and, at a terminal, puts its decisions to the person there. */
export class ChatWatcher {
  readonly #cli: Cli;
  readonly #isQuiet: boolean;
  #lastIndex: number | undefined;

  constructor(cli: Cli, isQuiet: boolean) {
    this.#cli = cli;
    this.#isQuiet = isQuiet;
  }

  /** Gives the reply once it is final, or needs a decision that cannot be given here. */
  async untilSettled(sent: ChatReply): Promise<ChatReply> {
    const what = `Conversation ${sent.conversation}`;
    for (;;) {
      const reply = await reconnecting(this.#cli, what, async (client) => {
        await this.#follow(client, sent);
        return client.chatReply(sent);
      });
      const [decision] = reply.pending;
      if (reply.endedAt !== undefined || (decision && !this.#cli.isInteractive)) return reply;
      const run = decision && (await new RunWatcher(this.#cli, decision.run, { quiet: true }).untilSettled());
      if (run && run.pending.length > 0) return reply;
      if (run?.paused) return { ...reply, status: "running", pending: [] };
    }
  }

  /** Returns when the message has ended, a decision is needed, or the gateway stops. */
  async #follow(client: GatewayClient, { conversation, message }: ChatReply): Promise<void> {
    let activity = "waiting";
    using _spinner = this.#isQuiet ? undefined : this.#cli.stderr.spin(() => activity);
    for await (const item of client.followChat(conversation, { after: this.#lastIndex })) {
      if (item.type === "reply") {
        const hasEnded = item.reply.message === message && item.reply.endedAt !== undefined;
        if (hasEnded || item.reply.pending.length > 0) return;
        continue;
      }
      this.#lastIndex = item.index;
      if (item.message !== message) continue;
      activity = item.type === "call.started" ? item.tool : "thinking";
      if (!this.#isQuiet) this.#cli.stderr.lines(progressLines(item));
    }
  }
}
