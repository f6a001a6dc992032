import { existsSync } from "node:fs";
import {
  ConfigError,
  findServers,
  type ImportScope,
  isClientFile,
  loadConfig,
  placeOfPolicy,
  type WrittenServers,
} from "@reprise/config";
import { homeOf } from "@reprise/util/config-files";
import { UsageError } from "@reprise/util/usage-error";
import { type Command, Option } from "commander";
import type { Cli } from "../../core/cli.ts";
import { confirm } from "../../input/prompt.ts";
import { bold, count, dim, green, indent, type Line, table, yellow } from "../../terminal/text.ts";
import { changeFile } from "./files.ts";
import { type ImportedServer, type ImportPlan, planImport } from "./import-plan.ts";
import { undoSwitches } from "./switch-record.ts";
import { knownClients, stillDirect, switchClient, type SwitchedClient } from "./switch.ts";

const YAML_TEMPLATE = `# Servers are written as in any MCP client:
#   files: { command: npx, args: [-y, "@modelcontextprotocol/server-filesystem", ./data] }
mcpServers:

# approvalMode: auto (never ask), writes (ask unless the tool only reads), hil (always ask) or deny.
permissions:
`;

function readClients(cli: Cli, named: readonly string[], scope: ImportScope): Map<string, WrittenServers> {
  const clients = knownClients(scope);
  const files = (named.length > 0 ? named : [...clients.keys()]).flatMap((name) => {
    const existing = (clients.get(name) ?? [cli.path(name)]).filter((file) => existsSync(file));
    if (existing.length > 0 || named.length === 0) return existing;
    const hint = `Give a file, or one of ${[...clients.keys()].join(", ")}.`;
    throw new UsageError(
      clients.has(name)
        ? `${name} has none of ${clients.get(name)?.join(", ")}.`
        : `There is no file ${name}. ${hint}`,
    );
  });
  const found = new Map<string, WrittenServers>();
  for (const file of files.filter((file) => file !== scope.target)) {
    try {
      found.set(file, findServers(file, scope));
    } catch (error) {
      if (named.length > 0 || !(error instanceof ConfigError)) throw error;
      cli.warn(`Skipped ${error.message}`);
    }
  }
  return found;
}

/** One unset variable stops the whole file from loading, and with it the servers that never needed one. */
function warnOfVariables(cli: Cli, { target, cwd, env }: ImportScope): void {
  try {
    loadConfig({ file: target, cwd, env: { HOME: homeOf(env), PATH: env.PATH } });
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    cli.warn(`A desktop client may not have this shell's variables, and Reprise would then not start:`);
    cli.note(...indent([error.message, `Give each under "env" in the client's entry for Reprise.`]));
  }
}

function describe({ server, outcome, problem }: ImportedServer): Line[] {
  const notes: Record<ImportedServer["outcome"], Line> = {
    added: green("added"),
    present: dim("already there"),
    conflict: yellow("left out: another server has this name"),
    added_disabled: problem === undefined ? dim("added, disabled") : [yellow("added, disabled: "), problem],
  };
  const restriction = outcome === "present" && server.restriction ? yellow(`. ${server.restriction}`) : [];
  return [server.name, [notes[outcome], restriction]];
}

function report(cli: Cli, target: string, { servers, restricted }: ImportPlan): Line[] {
  const byFile = [...Map.groupBy(servers, ({ server }) => server.file)];
  const secrets = servers.filter(({ server, outcome }) => server.holdsSecret && outcome.startsWith("added"));
  const added = servers.filter(({ outcome }) => outcome.startsWith("added"));
  return [
    ...byFile.flatMap(([file, all]) => [bold(file), ...indent(table(all.map(describe)))]),
    servers.length === 0
      ? `No client's servers were found. Add yours to ${target}.`
      : `${target} has ${count(added.length, "new server")}.`,
    added.length > 0 ? "Their reads run at once, and their writes wait for your approval." : [],
    restricted.length > 0
      ? `What your clients deny or ask about is carried over for ${restricted.join(", ")}.`
      : [],
    secrets.length > 0
      ? yellow(
          `It holds secrets of ${secrets.map(({ server }) => server.name).join(", ")}: keep it out of version control, or use \${VARIABLES}.`,
        )
      : [],
    dim(`Check the servers with: ${cli.formatCommand("doctor")}`),
  ].filter((line) => !Array.isArray(line) || line.length > 0);
}

function save({ entries, policies }: ImportPlan, target: string): void {
  const placed = policies.map(({ path: [server = "", ...rest], value }) => {
    const { file, path } = placeOfPolicy(target, server);
    return { file, path: [...path, ...rest], value };
  });
  const changes = [...placed, ...entries.map((change) => ({ ...change, file: target }))];
  const byFile = [...Map.groupBy(changes, ({ file }) => file)];
  // The servers come last, so that a failure in between leaves none without its rules.
  byFile.sort(([a], [b]) => Number(a === target) - Number(b === target));
  for (const [file, inFile] of byFile) changeFile(file, inFile);
}

function scopeOf(cli: Cli): ImportScope {
  const target = cli.paths.configFile ?? cli.path("reprise.yaml");
  if (isClientFile(target))
    throw new UsageError(`--config names the file to write. To import this one: reprise init ${target}`);
  return { cwd: cli.host.cwd(), env: cli.host.env, target };
}

function undo(cli: Cli, named: readonly string[]): void {
  const scope = scopeOf(cli);
  const files = named.flatMap((name) => knownClients(scope).get(name) ?? cli.path(name));
  const undone = undoSwitches(scope, (file) => named.length === 0 || files.includes(file));
  cli.print({ undone }, () =>
    undone.length === 0
      ? [`No client has been switched to ${scope.target}.`]
      : undone.flatMap(({ file, kept }) => [
          `${file} is switched back: restart that client.`,
          ...indent(
            kept.map((name) => yellow(`Its entry "${name}" was edited since, and is left as it is.`)),
          ),
        ]),
  );
}

async function init(cli: Cli, named: readonly string[], flags: { switch?: boolean }): Promise<void> {
  const scope = scopeOf(cli);
  const { target } = scope;
  const clients = readClients(cli, named, scope);
  const isNew = !existsSync(target);
  if (isNew) changeFile(target, [], /\.jsonc?$/i.test(target) ? "{}\n" : YAML_TEMPLATE);
  const existing = {
    servers: findServers(target, scope).servers,
    permissions: (await cli.loadConfig()).permissions,
  };
  const plan = planImport(
    [...clients.values()].flatMap((found) => found.servers),
    existing,
  );
  const { servers } = plan;
  save(plan, target);
  // No client gives up its servers to a file that does not load.
  await cli.loadConfig();
  if (!cli.flags.json) cli.stdout.lines(report(cli, target, plan));

  const switched: SwitchedClient[] = [];
  for (const [file, found] of clients) {
    const moved = servers.filter((one) => one.server.file === file && one.canSwitch);
    if (moved.length === 0) continue;
    const question = `Put Reprise in the place of ${count(moved.length, "server")} in ${file}? A backup is kept.`;
    if (flags.switch ?? (cli.isInteractive && (await confirm(cli, question))))
      switched.push(...switchClient(cli, file, found, moved, scope));
  }
  if (switched.length > 0) warnOfVariables(cli, scope);
  const direct = switched.length > 0 ? stillDirect(switched, servers, scope) : [];
  const outcomes = servers.map(({ server, outcome, problem }) => ({
    name: server.name,
    from: server.file,
    outcome,
    problem,
  }));
  const couldSwitch = switched.length === 0 && servers.some(({ canSwitch }) => canSwitch);
  cli.print({ file: target, servers: outcomes, switched, direct }, () => [
    ...switched.map(
      ({ file, backup }) => `${file} now starts Reprise: restart that client. The old file is ${backup}`,
    ),
    ...direct.map(({ file, names }) =>
      yellow(`Still reachable around Reprise, through ${file}: ${names.join(", ")}.`),
    ),
    ...(switched.length > 0 ? [dim(`To switch back: ${cli.formatCommand("init", "--undo")}`)] : []),
    ...(couldSwitch
      ? [dim(`To point your clients at Reprise: ${cli.formatCommand("init", ...named, "--switch")}`)]
      : []),
  ]);
}

export function define(command: Command, cli: Cli): void {
  command
    .argument(
      "[from...]",
      "a file, or claude-desktop, claude-code, codex, cursor, gemini, vscode or windsurf (default: all that are found)",
    )
    .option("--switch", "put Reprise in the imported servers' place in each client, without asking")
    .option("--no-switch", "leave the clients' files alone")
    .addOption(
      new Option("--undo", "give the switched clients their servers back, keeping later edits").conflicts(
        "switch",
      ),
    )
    .action((named: string[], flags: { switch?: boolean; undo?: boolean }) =>
      flags.undo ? undo(cli, named) : init(cli, named, flags),
    );
}
