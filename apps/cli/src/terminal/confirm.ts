import type { Cli } from "../cli.ts";
import { Asker } from "./ask.ts";
import { harmless } from "./text.ts";

/** Anything but a yes is a no. */
export async function confirm(cli: Cli, question: string): Promise<boolean> {
  using asker = new Asker(cli.host, new AbortController().signal);
  return /^y(es)?$/i.test(await asker.ask(`${harmless(question)} [y/N] `).catch(() => ""));
}
