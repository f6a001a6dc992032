import type { RunRequest } from "@reprise/contracts";
import type { Cli } from "../core/cli.ts";
import { EXIT } from "../core/exit.ts";
import { sendWithRetry } from "../gateway/reconnecting.ts";
import { dryRunLines } from "../views/preview.ts";

export async function dryRun(cli: Cli, request: RunRequest): Promise<void> {
  const preview = await sendWithRetry(cli, (client) => client.dryRun(request));
  cli.print(preview, () => dryRunLines(preview, request.code));
  if (preview.error) cli.exitCode = EXIT.failed;
}
