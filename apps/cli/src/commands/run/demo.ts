import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer } from "node:net";
import { join } from "node:path";
import { askOwner, stateFolder, writePrivateFile } from "@reprise/data-folder";
import { SERVICE_NAMES } from "@reprise/server";
import { DEFAULT_PORT } from "@reprise/util/config-files";
import { packageRoot } from "@reprise/util/package-files";
import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import { parseDocument } from "yaml";
import type { Cli } from "../../core/cli.ts";
import { textLogger } from "../../hosting/logger.ts";
import { serveInProcess } from "../../hosting/serve.ts";
import { welcomeLines } from "../../hosting/welcome.ts";
import { submit } from "../../runs/submit.ts";
import { bold, dim, indent, quoted } from "../../terminal/text.ts";
import { planTree } from "../../views/plan-tree.ts";

const EXAMPLE = join(packageRoot, "examples", "sales");
const HOST = "127.0.0.1";

/** Copies the example to where it may write, with the server that came with Reprise in place of a download. */
function copyExample(scratch: string): string {
  mkdirSync(scratch, { recursive: true, mode: 0o700 });
  cpSync(EXAMPLE, scratch, { recursive: true, filter: (file) => file !== join(EXAMPLE, "reprise.yaml") });
  const server = createRequire(import.meta.url).resolve(
    "@modelcontextprotocol/server-filesystem/dist/index.js",
  );
  const config = parseDocument(readFileSync(join(EXAMPLE, "reprise.yaml"), "utf8"));
  config.setIn(["mcpServers", "filesystem"], { command: process.execPath, args: [server, "./files"] });
  const configFile = join(scratch, "reprise.yaml");
  writePrivateFile(configFile, config.toString());
  return configFile;
}

async function show(cli: Cli, scratch: string): Promise<void> {
  const code = readFileSync(join(scratch, "report.ts"), "utf8");
  const plan = await (await cli.connectWhenReady()).plan({ code });
  if (!cli.flags.json) {
    cli.stdout.lines([
      "This demo runs one program against a filesystem server, on copies of some sample files.",
      "",
      bold("1. An agent sends a program"),
      ...quoted(code.trimEnd()),
      "",
      bold("2. Reprise works out what depends on what, and plans the run"),
      ...planTree(plan),
      "",
      bold("3. Reprise runs it, and records each call"),
    ]);
  }
  const { status } = await submit(cli, {
    code,
    intent: "Total the sales of three regions and write a report",
  });
  if (status !== "completed") return;
  cli.note(
    "",
    `It wrote ${join(scratch, "files", "report.md")}. To see a run that stops to ask you:`,
    ...indent([[dim("$ "), cli.formatCommand("run", join(scratch, "archive.ts"))]]),
    "",
  );
}

async function isFree(port: number): Promise<boolean> {
  const probe = createServer().listen(port, HOST);
  try {
    await once(probe, "listening");
  } catch {
    return false;
  }
  await once(probe.close(), "close");
  return true;
}

async function demo(cli: Cli, { serve }: { serve?: boolean }): Promise<void> {
  if (cli.flags.config !== undefined || cli.host.env.REPRISE_URL) {
    throw new UsageError("The demo brings its own servers. Leave out --config and REPRISE_URL.");
  }
  const scratch = join(stateFolder(cli.host.env), "demo");
  cli.flags = { ...cli.flags, config: copyExample(scratch) };
  if (!serve) return show(cli, scratch);
  const owner = await askOwner(cli.paths.dataDir, "attach");
  if (owner?.isBackground === false) {
    await show(cli, scratch);
    return cli.note(`Process ${owner.pid} is already serving at ${owner.url}.`);
  }
  const onStarted = async (url = "") => {
    await show(cli, scratch);
    if (!cli.flags.json) cli.stdout.lines(await welcomeLines(cli, url));
  };
  const port = (await isFree(DEFAULT_PORT)) ? DEFAULT_PORT : 0;
  await serveInProcess(cli, textLogger(cli), {
    services: SERVICE_NAMES,
    host: HOST,
    port,
    isBackground: false,
    onStarted,
  });
}

export function define(command: Command, cli: Cli): void {
  command
    .option("--serve", "keep serving afterwards")
    .action((flags: { serve?: boolean }) => demo(cli, flags));
}
