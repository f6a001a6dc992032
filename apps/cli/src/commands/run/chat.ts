import { UsageError } from "@reprise/util/usage-error";
import { type Command, Option } from "commander";
import type { Cli } from "../../core/cli.ts";
import { readInput } from "../../input/files.ts";
import { conversationLines } from "../../views/chat.ts";
import { ChatSession, type ChatOptions } from "./chat-session.ts";

interface Flags extends ChatOptions {
  readonly list?: boolean;
  readonly show?: string;
  readonly delete?: string;
}

async function manage(cli: Cli, flags: Flags): Promise<void> {
  if (flags.show !== undefined) return new ChatSession(cli, flags).show(flags.show);
  const client = await cli.connect();
  if (flags.delete === undefined) {
    const page = await client.conversations();
    return cli.print(page, () => conversationLines(page.conversations));
  }
  const deleted = await client.deleteConversation(flags.delete);
  return cli.print(deleted, () => [`Deleted conversation ${deleted.id}.`]);
}

async function chat(cli: Cli, words: readonly string[], flags: Flags): Promise<void> {
  const chores = [flags.list, flags.show, flags.delete].filter((flag) => flag !== undefined);
  if (chores.length + Math.min(words.length, 1) > 1) {
    throw new UsageError("Give only one of a message, --list, --show and --delete.");
  }
  if (chores.length > 0) return manage(cli, flags);
  if (words.length === 0 && cli.isInteractive) return new ChatSession(cli, flags).repl();
  const typed = words.join(" ");
  const text = words.length === 0 || typed === "-" ? await readInput(cli, "-") : typed;
  if (text.trim() === "") throw new UsageError("Give a message, as arguments or on standard input.");
  await new ChatSession(cli, flags).ask(text.trim());
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("[message...]", "with none, a conversation at the terminal; - for standard input")
    .option("--category <name>", "chooses the models and the mode, such as code or default")
    .addOption(new Option("--mode <mode>", "overrule the classifier").choices(["simple", "reflexive"]))
    .option("--conversation <id>", "go on with an earlier conversation")
    .option("--list", "list the latest conversations")
    .option("--show <id>", "print a conversation, once its last message has a reply")
    .option("--delete <id>", "delete a conversation")
    .option("-q, --quiet", "show no progress")
    .addHelpText("after", "\nExit code: 0 answered, 1 failed, 2 usage, 3 left waiting.")
    .action((words: string[], flags: Flags) => chat(cli, words, flags));
}
