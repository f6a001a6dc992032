import type { Logger } from "@reprise/platform/logging";
import { runServer, type ServeOptions } from "@reprise/server";
import type { Cli } from "../core/cli.ts";
import { onFirstSignal, STOP_SIGNALS } from "../core/signals.ts";

const LOOPBACK = /^(localhost|127\.[\d.]+|::1)$/;

/** Runs the services in this command's own process, until they are told to stop. */
export function serveInProcess(cli: Cli, logger: Logger, options: ServeOptions): Promise<void> {
  return runServer(
    {
      paths: cli.paths,
      env: cli.host.env,
      logger,
      // Elsewhere the person is on another machine, where this one's paths mean nothing.
      formatCommand: LOOPBACK.test(options.host) ? cli.formatPortableCommand.bind(cli) : undefined,
      loadConfig: (unused) => cli.loadConfig(unused),
      onStopSignal: (stop) => onFirstSignal(cli.host, STOP_SIGNALS, stop),
    },
    options,
  );
}
