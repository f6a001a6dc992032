import { type Change, type ChangePage, nameOf, type Principal } from "@reprise/contracts";
import { isJsonObject } from "@reprise/util/json";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { wholeNumber } from "../../input/data.ts";
import { dim, table } from "../../terminal/text.ts";
import { relativeTime } from "../../views/time.ts";

const SHOWN = 50;
const SHOWN_MAX = 1000;

/** `--json` has the rest. */
function summaryOf({
  version: _version,
  deletion: _deletion,
  outline,
  ...details
}: Change["details"]): string {
  const values = [...Object.values(details), ...(isJsonObject(outline) ? [outline.address] : [])];
  return values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join(" ");
}

export function define(command: Command, cli: Cli): void {
  command
    .option("--tenant <id>", "whose changes (default: your own tenant's)")
    .option("--limit <n>", "how many to show", wholeNumber(1, SHOWN_MAX), SHOWN)
    .action(async (flags: { tenant?: string; limit: number }) => {
      const client = await cli.connect();
      const tenant = flags.tenant ?? (await client.request<Principal>("GET", "/v1/me")).tenant;
      const path = `/v1/tenants/${encodeURIComponent(tenant)}/changes?limit=${flags.limit}`;
      const page = await client.request<ChangePage>("GET", path);
      const rows = page.changes.map(({ at, by, type, details }) => [
        relativeTime(at),
        nameOf(by),
        type,
        summaryOf(details),
      ]);
      const heading = ["WHEN", "BY", "CHANGE", "WHAT"].map(dim);
      cli.print(page, () => (rows.length === 0 ? ["Nothing has been changed."] : table([heading, ...rows])));
    });
}
