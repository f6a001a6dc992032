import { SERVICE_NAMES, type ServiceName } from "@reprise/server";
import { DEFAULT_PORT } from "@reprise/util/config-files";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Cli } from "../../core/cli.ts";
import { jsonLogger, textLogger } from "../../hosting/logger.ts";
import { serveInProcess } from "../../hosting/serve.ts";
import { welcomeLines } from "../../hosting/welcome.ts";
import { commaList, wholeNumber } from "../../input/data.ts";

interface Flags {
  readonly port?: number;
  readonly monitorPort?: number;
  readonly host: string;
  readonly only?: readonly ServiceName[];
  readonly background?: boolean;
}

function serviceList(typed: string, earlier?: readonly ServiceName[]): ServiceName[] {
  const names = commaList(typed, earlier);
  const known = SERVICE_NAMES.filter((name) => names.includes(name));
  if (names.length > 0 && known.length === new Set(names).size) return known;
  throw new InvalidArgumentError(`The services are ${SERVICE_NAMES.join(", ")}.`);
}

function hostName(typed: string): string {
  // Node would take an empty one to mean every interface.
  if (typed.trim() === "") throw new InvalidArgumentError("Give an address, such as 127.0.0.1.");
  return typed.trim();
}

async function serve(
  cli: Cli,
  { port, monitorPort, host, only = SERVICE_NAMES, background = false }: Flags,
): Promise<void> {
  const missing = SERVICE_NAMES.filter(
    (name) => name !== "learner" && name !== "agent" && !only.includes(name),
  );
  if (missing.length > 0 && !cli.host.env.REPRISE_NATS_URL) {
    cli.warn(`No run can finish without ${missing.join(", ")}. Several processes need REPRISE_NATS_URL.`);
  }
  const onStarted = async (url: string | undefined, monitorUrl: string | undefined) => {
    if (background) return;
    const started = { url, monitorUrl, services: only, dataDir: cli.paths.dataDir };
    const lines = url ? await welcomeLines(cli, url) : [`Reprise is running ${only.join(", ")}.`];
    cli.print(started, () => lines);
  };
  const logger = cli.host.stderr.isTTY ? textLogger(cli) : jsonLogger(cli);
  await serveInProcess(cli, logger, {
    services: only,
    host,
    port,
    monitorPort,
    isBackground: background,
    onStarted,
  });
}

export function define(command: Command, cli: Cli): void {
  command
    .option("--port <n>", `0 takes any free one (default: ${DEFAULT_PORT})`, wholeNumber(0, 65_535))
    .option("--monitor-port <n>", "serves health, readiness and metrics there", wholeNumber(0, 65_535))
    .option("--host <address>", "the address to listen on", hostName, "127.0.0.1")
    .option("--only <services>", `some of ${SERVICE_NAMES.join(", ")}`, serviceList)
    .addOption(new Option("--background").hideHelp())
    .action((flags: Flags) => serve(cli, flags));
}
