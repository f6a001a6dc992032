import { spawn } from "node:child_process";
import { DEFAULT_TENANT } from "@reprise/contracts";
import { type Credentials, saveCredentials, signIn, usesOAuth, Vault } from "@reprise/upstream";
import { lookUp } from "@reprise/util/tool-names";
import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { withContext } from "../../hosting/exclusive.ts";
import { cyan } from "../../terminal/text.ts";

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

async function login(cli: Cli, wanted: string, flags: { browser: boolean; forget?: boolean }): Promise<void> {
  if (cli.host.env.REPRISE_URL) {
    throw new UsageError(
      "Tokens are stored on the gateway's log. Sign in with its configuration, REPRISE_NATS_URL and REPRISE_SECRET_KEY, and without REPRISE_URL.",
    );
  }
  const servers = Object.entries((await cli.loadConfig()).mcpServers).map(([name, entry]) => ({
    name,
    entry,
  }));
  const server = lookUp(servers, wanted, "server");
  if (server.kind !== "found") throw new UsageError(server.message);
  const { name, entry } = server.found;
  if (!usesOAuth(entry))
    throw new UsageError(`"${name}" takes no sign-in: it is a command, or has an Authorization header.`);
  const save = (credentials: Credentials): Promise<void> =>
    withContext(cli, (context) =>
      saveCredentials(
        { name, entry, vault: new Vault(context.bus.records, DEFAULT_TENANT, context) },
        credentials,
      ),
    );

  if (flags.forget) {
    await save({});
    return cli.print({ server: name, signedIn: false }, () => [`The tokens for ${name} are forgotten.`]);
  }
  // If the log cannot be opened, say so before a person takes the trouble. It is not held while they do.
  await withContext(cli, async () => {});
  const credentials = await signIn(entry, (url) => {
    cli.note(`To sign in to ${name}, open:`, cyan(url.href));
    if (flags.browser && cli.isInteractive) openBrowser(url);
  });
  await save(credentials);
  cli.print({ server: name, signedIn: true }, () => [`Signed in to ${name}.`]);
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("<server>", "an HTTP server of the configuration")
    .option("--no-browser", "only print the address to open")
    .option("--forget", "delete the stored tokens instead")
    .action((server: string, flags: { browser: boolean; forget?: boolean }) => login(cli, server, flags));
}
