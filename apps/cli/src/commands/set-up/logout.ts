import type { SignInView } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { findSignIn } from "../../gateway/find-sign-in.ts";

export async function logout(cli: Cli, wanted: string): Promise<void> {
  const { client, path } = await findSignIn(cli, wanted);
  const { server, signedIn } = await client.request<SignInView>("DELETE", path);
  cli.print({ server, signedIn }, () => [`The tokens for ${server} are forgotten.`]);
}

export function define(command: Command, cli: Cli): void {
  command.argument("<server>", "a server that uses OAuth").action((server: string) => logout(cli, server));
}
