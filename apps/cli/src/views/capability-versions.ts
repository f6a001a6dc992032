import type { CapabilityImport, CapabilityView, VersionComparison } from "@reprise/contracts";
import { revealHidden } from "@reprise/review";
import {
  bold,
  dim,
  green,
  indent,
  type Line,
  linesOf,
  percent,
  red,
  table,
  yellow,
} from "../terminal/text.ts";
import { parameterText, recordText } from "./capability.ts";
import { duration, relativeTime } from "./time.ts";

function standingOf({ version, currentVersion, pinned, heldBack }: CapabilityView): Line {
  if (version === currentVersion) return green(pinned ? "current, pinned" : "current");
  return heldBack === undefined ? "" : yellow(`held back: ${heldBack}`);
}

export function listVersions(versions: readonly CapabilityView[]): Line[] {
  const rows = versions.map((each) => {
    const { runs, successRate, meanDurationMs } = each.statistics;
    return [
      String(each.version),
      `${each.source ?? "made"} ${relativeTime(each.createdAt)}`,
      String(runs),
      runs > 0 ? percent(successRate) : "-",
      successRate > 0 ? duration(meanDurationMs) : "-",
      standingOf(each),
    ];
  });
  return table([["VERSION", "ORIGIN", "RUNS", "SUCCESS", "MEAN TIME", "STATE"].map(dim), ...rows]);
}

function diffLine(line: string): Line {
  if (line.startsWith("+")) return green(line);
  return line.startsWith("-") ? red(line) : line;
}

export function comparisonLines({ from, to, differences, diff }: VersionComparison): Line[] {
  const facts = (each: CapabilityView): Line[] => [
    [bold(`Version ${each.version}  `), standingOf(each)],
    ...indent(
      table([
        [dim("Intent"), each.intent],
        [dim("Parameters"), each.parameters.map(parameterText).join(", ") || "none"],
        [dim("Tools"), each.tools.join(", ") || "none"],
        [dim("Record"), recordText(each.statistics)],
      ]),
    ),
  ];
  return [
    ...facts(from),
    ...facts(to),
    ...differences.map((each) => yellow(`In version ${to.version}, ${each}.`)),
    "",
    ...(diff === ""
      ? ["Their code is the same."]
      : linesOf(diff).map((line) => diffLine(revealHidden(line)))),
  ];
}

export function importLines({ capabilities }: CapabilityImport): Line[] {
  if (capabilities.length === 0) return ["The file has no capabilities."];
  return capabilities.flatMap(({ name, version, outcome, notes }) => {
    const words = {
      added: "is added.",
      unchanged: `is here already, as version ${version}.`,
      kept: `has a new version ${version}, which is not current. To switch to it: reprise capabilities use ${name} ${version}`,
    };
    return [[bold(name), ` ${words[outcome]}`], ...indent(notes.map(yellow))];
  });
}
