import { join } from "node:path";
import { packageRoot } from "@reprise/util/package-files";
import type { Cli } from "../core/cli.ts";

/** What a client gives Node to start Reprise. It has neither this folder nor this shell's variables. */
export function mcpArguments({ paths, flags, host }: Cli, configFile: string | undefined): string[] {
  const namesData = flags.data !== undefined || Boolean(host.env.XDG_STATE_HOME);
  return [
    join(packageRoot, "bin", "reprise.js"),
    "mcp",
    ...(configFile === undefined ? [] : ["--config", configFile]),
    ...(namesData ? ["--data", paths.dataDir] : []),
  ];
}
