import type { Principal, QuotaChange, QuotaName, Usage } from "@reprise/contracts";
import { UsageError } from "@reprise/util/usage-error";
import { type Command, InvalidArgumentError } from "commander";
import type { Cli } from "../../core/cli.ts";
import { connectToAdminister } from "../../gateway/administer.ts";
import { ifMatch, ifVersionOption, type VersionFlags } from "../../gateway/versions.ts";
import { dim, type Line, table } from "../../terminal/text.ts";

const MULTIPLES: Record<string, number> = { "": 1, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30, tb: 2 ** 40 };

/** Commander takes a parser's `null` for no value, so `none` stays a word until the request is made. */
type Amount = number | "none" | "default";

function amount(takesUnit: boolean): (typed: string) => Amount {
  return (typed) => {
    if (typed === "none" || typed === "default") return typed;
    const [, digits, unit = ""] = /^([1-9]\d*)([kmgt]b)?$/.exec(typed.toLowerCase()) ?? [];
    if (digits !== undefined && (takesUnit || unit === "")) return Number(digits) * (MULTIPLES[unit] ?? 1);
    const number = takesUnit ? "a size such as 500MB" : "a whole number from 1";
    throw new InvalidArgumentError(`Give ${number}, "none" or "default".`);
  };
}

function describe({ tenant, quotas, own, requestsLeft, unfinishedRuns, storedBytes }: Usage): Line[] {
  const figure = (value: number): string => value.toLocaleString("en-US");
  const row = (title: string, name: QuotaName, use: string): Line[] => [
    title,
    quotas[name] === undefined ? "none" : figure(quotas[name]),
    dim(name in own ? "its own" : "default"),
    use,
  ];
  const { total, journals, history } = storedBytes;
  return table([
    [tenant, "LIMIT", "FROM", "NOW"].map(dim),
    row(
      "Requests a minute",
      "requestsPerMinute",
      requestsLeft === undefined ? "" : `${figure(requestsLeft)} left`,
    ),
    row("Concurrent runs", "concurrentRuns", figure(unfinishedRuns)),
    row(
      "Stored bytes",
      "storedBytes",
      `${figure(total)} (journals ${figure(journals)}, history ${figure(history)})`,
    ),
    row("Retention in days", "retentionDays", ""),
  ]);
}

async function pathOf(cli: Cli, command: Command): Promise<string> {
  const client = await cli.connect();
  const { tenant = (await client.request<Principal>("GET", "/v1/me")).tenant } = command.opts<{
    tenant?: string;
  }>();
  return `/v1/tenants/${encodeURIComponent(tenant)}`;
}

export function define(command: Command, cli: Cli): void {
  command.option("--tenant <id>", "whose quotas (default: your own tenant's)");
  command
    .command("show", { isDefault: true })
    .description("show the quotas, and how much of each is used")
    .action(async () => {
      const path = "tenant" in command.opts() ? await pathOf(cli, command) : "/v1";
      const usage = await (await cli.connect()).request<Usage>("GET", `${path}/usage`);
      cli.print(usage, () => describe(usage));
    });
  command
    .command("set")
    .description('change quotas; each takes a number, "none" or "default"')
    .option("--requests-per-minute <n>", "requests that ask for work", amount(false))
    .option("--concurrent-runs <n>", "runs that have not ended", amount(false))
    .option("--stored-bytes <size>", "such as 500MB", amount(true))
    .option("--retention-days <n>", "how long a run is kept after its end", amount(false))
    .addOption(ifVersionOption())
    .action(async ({ ifVersion, ...given }: VersionFlags & Partial<Record<QuotaName, Amount>>) => {
      const entries = Object.entries(given).map(([name, value]) => [name, value === "none" ? null : value]);
      if (entries.length === 0) throw new UsageError("Name a quota to change, such as --concurrent-runs 20.");
      const body = Object.fromEntries(entries) as QuotaChange;
      const client = await connectToAdminister(cli);
      const path = `${await pathOf(cli, command)}/quotas`;
      // Each value was typed just now, and the quotas that are not named stay, so no stale copy is involved.
      const headers = ifMatch(ifVersion === undefined ? { force: true } : { ifVersion });
      const usage = await client.request<Usage>("PATCH", path, { body, headers });
      cli.print(usage, () => describe(usage));
    });
}
