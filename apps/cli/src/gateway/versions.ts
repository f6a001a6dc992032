// Replacing what an admin has set takes proof of having seen it: its version, or a yes at a terminal.
import type { GatewayClient } from "@reprise/client";
import { type Command, Option } from "commander";
import type { Cli } from "../core/cli.ts";
import { isRefusal } from "../core/exit.ts";
import { confirm } from "../input/prompt.ts";
import { sanitizedJson, linesOf } from "../terminal/text.ts";

export interface VersionFlags {
  readonly ifVersion?: string;
  readonly force?: true;
}

export function ifVersionOption(): Option {
  return new Option("--if-version <version>", "only if it still has this version, which --json shows");
}

export function withVersionFlags(command: Command): Command {
  const force = new Option("--force", "replace whatever is set").conflicts("ifVersion");
  return command.addOption(ifVersionOption()).addOption(force);
}

export function ifMatch({ ifVersion, force }: VersionFlags): Record<string, string> {
  if (force) return { "if-match": "*" };
  return ifVersion === undefined ? {} : { "if-match": `"${encodeURIComponent(ifVersion)}"` };
}

export async function replace<View>(
  cli: Cli,
  client: GatewayClient,
  path: string,
  body: object,
  flags: VersionFlags,
): Promise<View> {
  try {
    return await client.request("PUT", path, { body, headers: ifMatch(flags) });
  } catch (error) {
    if (!isRefusal(error, "version_required")) throw error;
  }
  if (!cli.isInteractive) {
    throw new Error(
      "This would replace what is set already. Give the version that you have seen with --if-version, or use --force.",
    );
  }
  const { version, ...current } = await client.request<{ version: string }>("GET", path);
  cli.note("This is set now:", ...linesOf(sanitizedJson(current)));
  if (!(await confirm(cli, "Replace it?"))) throw new Error("Nothing was changed.");
  return client.request("PUT", path, { body, headers: ifMatch({ ifVersion: version }) });
}
