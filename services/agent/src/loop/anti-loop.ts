// What keeps a stage from spinning.
import type { AntiLoopCause, ModelCall } from "@reprise/contracts";
import { callsOf, type CallState, type StageState } from "@reprise/conversations";
import { sameJson } from "@reprise/util/json";
import { digestOf } from "../text/digest.ts";

const FAILURES_MAX = 3;
const STALE_TURNS_MAX = 2;

/** A call that a person edited counts both as it was asked for and as it was made. */
function isSame(earlier: CallState, call: ModelCall): boolean {
  const isAsAsked =
    earlier.fault === undefined && earlier.tool === call.tool && sameJson(earlier.args, call.args);
  const edits = earlier.result?.edits ?? [];
  return (
    isAsAsked ||
    edits.some(({ tool, argsDigest }) => tool === call.tool && argsDigest === digestOf(call.args))
  );
}

/** A write since makes a read worth making again. Nothing makes a write worth making again. */
export function isRepeat(stage: StageState, call: ModelCall): boolean {
  const made = callsOf(stage).filter(({ result }) => result && result.outcome !== "repeat");
  const index = made.findLastIndex((earlier) => isSame(earlier, call));
  if (index < 0) return false;
  const isRead = made[index]?.result?.writes === "none";
  return !isRead || !made.slice(index + 1).some(({ result }) => result?.writes === "sent");
}

/** Every stage reads the same request, so each may set out to make the same change. */
export function earlierWrite(stages: readonly StageState[], call: ModelCall): CallState | undefined {
  return stages
    .flatMap(callsOf)
    .find(
      (earlier) => earlier.run !== undefined && earlier.result?.writes !== "none" && isSame(earlier, call),
    );
}

function hasFailingTool(calls: readonly CallState[]): boolean {
  const failed = calls.filter(({ result }) => result?.outcome === "error");
  return [...Map.groupBy(failed, ({ tool }) => tool).values()].some(({ length }) => length >= FAILURES_MAX);
}

/** How many of the latest turns changed nothing, and gave only results that the stage already had. */
function staleTurns({ turns }: StageState): number {
  const seen = new Set<string>();
  let stale = 0;
  for (const { calls } of turns) {
    const results = calls.flatMap(({ result }) => result ?? []);
    const bringsNews = results.some(({ digest, writes }) => writes === "sent" || !seen.has(digest));
    for (const { digest } of results) seen.add(digest);
    stale = bringsNews ? 0 : stale + 1;
  }
  return stale;
}

/** Why a stage whose calls have all ended gets no further turn with tools, if it gets none. */
export function causeToStop(stage: StageState): AntiLoopCause | undefined {
  const calls = callsOf(stage);
  if (calls.some(({ result }) => result?.outcome === "repeat")) return "repeated_call";
  if (hasFailingTool(calls)) return "tool_failures";
  if (staleTurns(stage) >= STALE_TURNS_MAX) return "no_progress";
  return stage.turns.length >= stage.budget ? "turn_budget" : undefined;
}

/** One turn can ask for the same failing tool many times. */
export function hasFailedTooOften(stage: StageState, { tool }: ModelCall): boolean {
  return hasFailingTool(callsOf(stage).filter((call) => call.tool === tool));
}
