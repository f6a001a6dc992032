import { spawn } from "node:child_process";
import type { SignInStart } from "@reprise/contracts";
import { within } from "@reprise/util/waiting";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { findSignIn } from "../../gateway/find-sign-in.ts";
import { listenForCallback } from "../../gateway/loopback-callback.ts";
import { cyan } from "../../terminal/text.ts";
import { logout } from "./logout.ts";

const PERSON_TIMEOUT_MS = 600_000;

const OPENERS: Partial<Record<NodeJS.Platform, readonly string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** The address is printed too, so a desktop that cannot open it loses nothing. */
function openBrowser(url: URL): void {
  const [command = "xdg-open", ...args] = OPENERS[process.platform] ?? [];
  spawn(command, [...args, url.href], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}

async function login(cli: Cli, wanted: string, opensBrowser: boolean): Promise<void> {
  const { client, signIn, path } = await findSignIn(cli, wanted);
  const { server, callbackPort } = signIn;
  using callback = await listenForCallback(callbackPort);
  const { url } = await client.request<SignInStart>("POST", path, { body: { redirectUri: callback.url } });
  if (url !== undefined) {
    const page = new URL(url);
    const visiting = callback.visitWith(page.searchParams.get("state"));
    cli.note(`To sign in to ${server}, open:`, cyan(page.href));
    if (opensBrowser && cli.isInteractive) openBrowser(page);
    const visit = await within(visiting, PERSON_TIMEOUT_MS);
    if (!visit) throw new Error(`Nobody signed in within ${PERSON_TIMEOUT_MS / 60_000} minutes.`);
    let outcome = "The sign-in failed. The terminal says why.";
    try {
      await client.request("POST", `${path}/callback`, { body: Object.fromEntries(visit.query) });
      outcome = "You are signed in, and can close this page.";
    } finally {
      await visit.reply(outcome);
    }
  }
  cli.print({ server, signedIn: true }, () => [`Signed in to ${server}.`]);
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("<server>", "a server that uses OAuth")
    .option("--no-browser", "only print the address to open")
    .option("--forget", "the same as logout")
    .action((server: string, flags: { browser: boolean; forget?: boolean }) =>
      flags.forget ? logout(cli, server) : login(cli, server, flags.browser),
    );
}
