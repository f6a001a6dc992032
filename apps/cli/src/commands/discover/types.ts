import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("[file]", "where to write them, or - for stdout", "reprise.d.ts")
    .action(async (file: string) => {
      const client = await cli.connectWhenReady();
      const { declarations } = await client.request<{ declarations: string }>("GET", "/v1/types");
      if (file === "-") return cli.print({ declarations }, () => declarations.trimEnd().split("\n"));
      const path = cli.path(file);
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, declarations);
      cli.print({ file: path }, () => [`Wrote ${file}.`]);
    });
}
