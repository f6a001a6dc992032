import type { CapabilityParameter, CapabilityStatistics, CapabilityView } from "@reprise/contracts";
import {
  bold,
  clip,
  count,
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
import { relativeTime } from "./time.ts";

const CELL_CHARS_MAX = 60;
const COLORS = { active: green, degraded: yellow, disabled: red };

export function parameterText({ name, type, default: value, optional }: CapabilityParameter): string {
  const fallback = value === undefined ? "" : ` = ${clip(JSON.stringify(value), CELL_CHARS_MAX)}`;
  return `${name}${optional ? "?" : ""}: ${type}${fallback}`;
}

export function recordText({ runs, successRate, lastUsedAt }: CapabilityStatistics): string {
  if (lastUsedAt === undefined) return "no runs counted yet";
  return `${count(runs, "run")}, ${percent(successRate)} successful, the last ${relativeTime(lastUsedAt)}`;
}

export function listCapabilities(capabilities: readonly CapabilityView[]): Line[] {
  const rows = capabilities.map(({ name, status, statistics, intent }) => [
    name,
    COLORS[status](status),
    String(statistics.runs),
    percent(statistics.successRate),
    clip(intent, CELL_CHARS_MAX),
  ]);
  return table([["NAME", "STATUS", "RUNS", "SUCCESS", "INTENT"].map(dim), ...rows]);
}

function notCurrentText({ name, version, currentVersion, heldBack }: CapabilityView): string | undefined {
  if (version === currentVersion) return undefined;
  const why = heldBack === undefined ? "" : `It is held back because ${heldBack}. `;
  return `${why}Calls run version ${currentVersion}. To switch: reprise capabilities use ${name} ${version}`;
}

export function describeCapability(capability: CapabilityView): Line[] {
  const { name, version, status, problem, cache, neverCached, parameters } = capability;
  const triggers = cache?.invalidationTriggers.map((tool) => `, until ${tool} is called`).join("");
  const facts = {
    Intent: capability.intent,
    Problem: problem,
    Parameters: parameters.map(parameterText).join(", "),
    Tools: capability.tools.join(", "),
    Calls: capability.uses.join(", "),
    Record: recordText(capability.statistics),
    Cache: cache && (neverCached ? `never, because ${neverCached}` : `${cache.ttlMs / 1000} s${triggers}`),
    "From run": capability.source === "imported" ? "none: it was imported" : capability.fromRun,
    "Not current": notCurrentText(capability),
  };
  return [
    [bold(name), dim(` version ${version}${capability.pinned ? ", pinned" : ""}  `), COLORS[status](status)],
    ...table(Object.entries(facts).flatMap(([label, text]) => (text ? [[dim(label), text]] : []))),
    "",
    ...indent(linesOf(capability.code)),
  ];
}
