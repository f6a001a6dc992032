import type { Config } from "@reprise/config";
import type { ConfigStatus, LogStatus, ServerListing } from "@reprise/contracts";
import { isLocked } from "@reprise/data-folder";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { EXIT } from "../../core/exit.ts";
import { count, dim, green, type Line, linesOf, red, table, yellow } from "../../terminal/text.ts";
import { checkLog } from "./check-log.ts";
import { checkDatabase, checkDataFolder, checkSandbox } from "./check-machine.ts";
import { checkCatalog, probeServers } from "./check-servers.ts";
import { failed, type Finding, ok, warning } from "./finding.ts";

const MARKS: Record<Finding["status"], Line> = {
  ok: green("ok"),
  warning: yellow("warning"),
  failed: red("failed"),
};

function checkConfig(cli: Cli, { file, mcpServers }: Config): Finding {
  const servers = Object.keys(mcpServers).length;
  if (file !== undefined && servers > 0) return ok("configuration", `${file}: ${count(servers, "server")}`);
  return warning(
    "configuration",
    file ? `${file} names no server.` : "There is no reprise.yaml here.",
    `Import your client's servers: ${cli.formatCommand("init")}`,
  );
}

function checkSaved({ problem, restartKeys }: ConfigStatus): Finding[] {
  const remedy = "The last configuration that loaded is still in use.";
  const pending = `These keys change only at a restart: ${restartKeys.join(", ")}.`;
  return [
    ...(problem === undefined ? [] : [failed("configuration", problem, remedy)]),
    ...(restartKeys.length === 0 ? [] : [warning("configuration", pending, "Restart Reprise.")]),
  ];
}

/** A gateway that is running holds the log, and its view of the servers is the one that counts. */
async function askGateway(cli: Cli, config: Config | undefined): Promise<Finding[]> {
  try {
    const client = await cli.connectWhenReady();
    const { servers } = await client.tools();
    // An agent's key may not ask.
    const listing = await client.request<ServerListing>("GET", "/v1/servers").catch(() => undefined);
    const log = await client.request<LogStatus>("GET", "/v1/log").catch(() => undefined);
    const { detail: degraded } = await client.request<{ detail?: string }>("GET", "/readyz");
    const configInUse = listing?.configuration?.problem === undefined ? config : undefined;
    return [
      degraded === undefined
        ? ok("gateway", "running and ready")
        : failed("gateway", degraded, "It takes runs again by itself once there is room."),
      ...(log ? checkLog(log) : []),
      ...(listing?.configuration ? checkSaved(listing.configuration) : []),
      ...checkCatalog(servers, configInUse, cli.formatCommand),
    ];
  } catch (error) {
    return [
      failed(
        "gateway",
        error,
        config ? `Restart it: ${cli.formatCommand("stop")}` : "Check REPRISE_URL and REPRISE_KEY.",
      ),
    ];
  }
}

async function openLog(cli: Cli): Promise<Finding[]> {
  try {
    const { withContext } = await import("../../hosting/exclusive.ts");
    const { logStatusOf } = await import("@reprise/platform/context");
    return await withContext(cli, async (context) => [
      ok("log", context.bus.kind === "embedded" ? "embedded" : "NATS JetStream"),
      ...checkLog(await logStatusOf(context.bus)),
      ...(await probeServers(context, cli.formatCommand)),
    ]);
  } catch (error) {
    const remedy = cli.host.env.REPRISE_NATS_URL
      ? "Check REPRISE_NATS_URL, and that the server has JetStream on (-js)."
      : "Restore the data folder, or name another with --data.";
    return [failed("log", error, remedy)];
  }
}

async function runChecks(cli: Cli): Promise<Finding[]> {
  const { env } = cli.host;
  if (env.REPRISE_URL) return askGateway(cli, undefined);
  const data = checkDataFolder(cli.paths);
  const checkMachine = async (config?: Config): Promise<Finding[]> =>
    (await Promise.all([checkSandbox(config), data, checkDatabase(env.REPRISE_DATABASE_URL)])).flat();
  let config: Config;
  try {
    config = await cli.loadConfig();
  } catch (error) {
    return [
      ...(await checkMachine()),
      failed("configuration", error, "Fix it, and the servers will be checked too."),
    ];
  }
  const findings = [...(await checkMachine(config)), checkConfig(cli, config)];
  if (data.status === "failed") return findings;
  return [
    ...findings,
    ...(await (isLocked(cli.paths.dataDir, "owner") ? askGateway(cli, config) : openLog(cli))),
  ];
}

function rowsOf({ status, subject, detail, remedy }: Finding): Line[][] {
  const [first = "", ...rest] = linesOf(detail);
  return [
    [MARKS[status], subject, first],
    ...[...rest, ...(remedy ? [dim(remedy)] : [])].map((line) => ["", "", line]),
  ];
}

export function define(command: Command, cli: Cli): void {
  command.action(async () => {
    const spinner = cli.stderr.spin(() => "checking");
    const findings = await runChecks(cli).finally(() => spinner[Symbol.dispose]());
    const isHealthy = findings.every(({ status }) => status !== "failed");
    cli.print({ healthy: isHealthy, findings }, () => table(findings.flatMap(rowsOf)));
    if (!isHealthy) cli.exitCode = EXIT.failed;
  });
}
