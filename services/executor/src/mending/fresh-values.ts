// The values that are new each time that a program runs: the present time, and random ids.
import type { EarlierWrite } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import { canonicalJson, type JsonObject } from "@reprise/util/json";
import { inputsOf } from "../calls/run-inputs.ts";

export const UUID = /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/gi;
/** As in ISO 8601, or with hyphens for a file's name. */
const DATE_TIME = /\d{4}-\d\d-\d\d[T ]\d\d[:-]\d\d[:-]\d\d(?:[.-]\d{3,})?(?:Z|[+-]\d\d:\d\d)?/;
/** In seconds or milliseconds. */
const UNIX_TIME = /(?<!\d)\d{10}(?:\d{3})?(?!\d)/;
const VARYING = new RegExp(`(${UUID.source}|${DATE_TIME.source}|${UNIX_TIME.source})`);
/** For times that are cut to the second, or come from a server's clock. */
const CLOCK_SLACK_MS = 2000;

function timeOf(text: string): number {
  if (!DATE_TIME.test(text)) return Number(text.padEnd(13, "0"));
  const zone = /[+-]\d\d:\d\d$/.exec(text)?.[0] ?? "Z";
  return Date.parse(`${text.slice(0, 10)}T${text.slice(11, 19).replaceAll("-", ":")}${zone}`);
}

function isFresh(state: RunState, text: string): boolean {
  if (text.match(UUID)) return !inputsOf(state).some((input) => input.includes(text));
  const time = timeOf(text);
  return time >= state.submission.at - CLOCK_SLACK_MS && time <= state.updatedAt + CLOCK_SLACK_MS;
}

const parts = new WeakMap<JsonObject, readonly string[]>();

/** Every second part is a time or an id. */
function partsOf(args: JsonObject): readonly string[] {
  if (!parts.has(args)) parts.set(args, canonicalJson(args).split(VARYING));
  return parts.get(args)!;
}

/** Wherever the two differ, `args` has a time at which this run was running, or an id that it was not given. */
export function differsOnlyInFreshValues(state: RunState, args: JsonObject, earlier: EarlierWrite): boolean {
  const [ours, theirs] = [partsOf(args), partsOf(earlier.requestedArgs ?? earlier.args)];
  return (
    ours.length === theirs.length &&
    ours.every((part, index) => part === theirs[index] || (index % 2 === 1 && isFresh(state, part)))
  );
}

/** Whether a write with fresh values has already been declared the same as an earlier one. */
export function ignoresFreshValues(state: RunState): boolean {
  return state.decisions.some((known) => {
    if (known.status !== "resolved" || known.answer.action !== "reuse") return false;
    return (known.decision.calls ?? []).some(({ id, args }) => {
      const repeat = state.calls.get(id)?.repeat;
      return repeat?.isSame === false && differsOnlyInFreshValues(state, args, repeat.write);
    });
  });
}
