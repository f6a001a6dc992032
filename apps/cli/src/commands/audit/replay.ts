import { existsSync } from "node:fs";
import { readExport } from "@reprise/client";
import type { ReplayReport } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { EXIT } from "../../core/exit.ts";
import { wholeNumber } from "../../input/data.ts";
import { readLines } from "../../input/files.ts";
import { findRun } from "../../runs/find.ts";
import { bold, dim, green, indent, type Line, red, yellow } from "../../terminal/text.ts";
import { errorLines, jsonLines, preview, section, statusOf } from "../../views/run.ts";

function signatureLine({ signature, signedBy = "unknown" }: ReplayReport): Line {
  switch (signature) {
    case "own":
      return dim(`Signed by this installation (${signedBy}).`);
    case "foreign":
      return yellow(`Signed by another installation (${signedBy}). Check that you know this fingerprint.`);
    case "invalid":
      return red("The signature is not valid.");
    case "none":
      return dim("Not signed: only an ended run is.");
  }
}

function reportLines(report: ReplayReport): Line[] {
  const { run, matches, status, result, error, difference, state } = report;
  return [
    [
      matches ? green("✓ ") : red("✗ "),
      "Run ",
      bold(run),
      matches ? " matches" : " differs from",
      " its journal",
    ],
    ...indent([
      ...(difference ? [red(`At entry ${difference.index}: ${difference.message}`)] : []),
      signatureLine(report),
      [statusOf(status), result === undefined ? "" : ` with ${preview(result)}`],
      ...(error ? errorLines(error) : []),
      ...section("State", state ? jsonLines(state) : []),
    ]),
  ];
}

async function* replays(cli: Cli, target: string, options: { until?: number }): AsyncGenerator<ReplayReport> {
  // No run's id holds a dot or a slash.
  if (target === "-" || /[./\\]/.test(target) || existsSync(cli.path(target))) {
    for await (const run of readExport(readLines(cli, target))) {
      yield await (await cli.connectWhenReady()).replayExported(run, options);
    }
  } else {
    const client = await cli.connectWhenReady();
    yield await client.replay((await findRun(client, target)).id, options);
  }
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("<run|file>", "a run, or a file from `reprise export`")
    .option(
      "--until <entry>",
      "stop after this entry of the journal, and show the state there",
      wholeNumber(0),
    )
    .action(async (target: string, options: { until?: number }) => {
      const reports: ReplayReport[] = [];
      for await (const report of replays(cli, target, options)) {
        reports.push(report);
        if (!cli.flags.json) cli.stdout.lines(reportLines(report));
      }
      const differing = reports.filter((report) => !report.matches).length;
      const matches = differing === 0;
      if (reports.length === 1) cli.print(reports[0], () => []);
      else
        cli.print({ matches, runs: reports }, () => [
          `${reports.length - differing} of ${reports.length} runs match.`,
        ]);
      if (!matches) cli.exitCode = EXIT.failed;
    });
}
