import { readExportLines } from "@reprise/client";
import type { CompletenessReport } from "@reprise/contracts";
import { verifyCompleteness } from "@reprise/journal";
import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { EXIT } from "../../core/exit.ts";
import { readLines } from "../../input/files.ts";
import { count, dim, green, indent, type Line, red } from "../../terminal/text.ts";

type Flags = Partial<Record<"from" | "to" | "head" | "signer", string>>;

function reportLines(report: CompletenessReport): Line[] {
  const {
    isComplete,
    tenant,
    present,
    unfinished,
    unlisted,
    expired,
    erased,
    missing,
    faults,
    head,
    signedBy,
  } = report;
  const time = (at: number | undefined, word: string): string =>
    at === undefined ? "" : ` ${word} ${new Date(at).toISOString()}`;
  const runs = `The runs of ${tenant}${time(report.from, "from")}${time(report.to, "before")}`;
  return [
    isComplete ? [green("✓ "), `${runs} are complete.`] : [red("✗ "), `${runs} are not complete.`],
    ...indent([
      ...missing.map((run) => red(`Run ${run} is missing, and no removal is recorded.`)),
      ...faults.map((fault) => red(fault)),
      `${count(present, "run")} present, ${expired} expired, ${erased.length} erased.`,
      ...(unfinished > 0 ? [`Not ended, and so not signed: ${unfinished}.`] : []),
      ...(unlisted > 0 ? [`Not in the ledger yet: ${unlisted}.`] : []),
      ...(head ? [dim(`Keep these for the next check: --signer ${signedBy} --head ${head}`)] : []),
    ]),
  ];
}

async function verify(cli: Cli, file: string | undefined, flags: Flags): Promise<CompletenessReport> {
  if (file === undefined)
    return (await cli.connectWhenReady()).request("GET", "/v1/completeness", { query: flags });
  if ((flags.from ?? flags.to) !== undefined) throw new UsageError("An export names its own period.");
  return verifyCompleteness(readExportLines(readLines(cli, file)), flags);
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("[file]", "the export of a period, to check without a gateway")
    .option("--from <time>", "the runs submitted since this ISO 8601 date or time")
    .option("--to <time>", "the runs submitted before this one")
    .option("--head <hash>", "a page that the ledger must still have, from an earlier check")
    .option("--signer <fingerprint>", "the key that must have signed everything")
    .action(async (file: string | undefined, flags: Flags) => {
      const report = await verify(cli, file, flags);
      cli.print(report, () => reportLines(report));
      if (!report.isComplete) cli.exitCode = EXIT.failed;
    });
}
