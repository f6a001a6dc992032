import type { CacheStatistics } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { dim, type Line, table } from "../../terminal/text.ts";
import { duration } from "../../views/time.ts";

function describeCaches({ reads, capabilities }: CacheStatistics): Line[] {
  const rows = Object.entries({ reads, capabilities }).map(([name, { hits, misses, entries, savedMs }]) => [
    name,
    ...[hits, misses, entries].map(String),
    duration(savedMs),
  ]);
  return [
    ...table([["CACHE", "HITS", "MISSES", "ENTRIES", "TIME SAVED"].map(dim), ...rows]),
    dim("On one executor, since it started."),
  ];
}

export function define(command: Command, cli: Cli): void {
  command.action(async () => {
    const statistics = await (await cli.connectWhenReady()).request<CacheStatistics>("GET", "/v1/cache");
    cli.print(statistics, () => describeCaches(statistics));
  });
}
