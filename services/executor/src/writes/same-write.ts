// Whether two calls are one write. A retry often carries a new time or a new request id, and is the same all the same.
import type { ShownCall } from "@reprise/contracts";
import type { CallState, RunState } from "@reprise/run";
import { canonicalJson, type JsonObject } from "@reprise/util/json";

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z|(?<![\d-])(?:\d{13}|\d{10})(?![\d-])/g;
const SECOND_MS = 1000;

const uuidsByHolder = new WeakMap<object, ReadonlySet<string>>();
const formsByArgs = new WeakMap<JsonObject, readonly [exact: string, masked: string]>();

function holdsUuid(holder: object | undefined, uuid: string): boolean {
  if (!holder) return false;
  const uuids = uuidsByHolder.get(holder) ?? new Set(JSON.stringify(holder).match(UUID));
  uuidsByHolder.set(holder, uuids);
  return uuids.has(uuid);
}

/** An id that the run was given names a record. Any other, the program made up. */
function wasGiven({ submission, calls }: RunState, uuid: string): boolean {
  return (
    holdsUuid(submission, uuid) ||
    calls.some(({ effect, outcome }) => effect === "read" && holdsUuid(outcome, uuid))
  );
}

function isClockReading({ startedAt = Infinity, updatedAt }: RunState, text: string): boolean {
  const time = text.includes("T") ? Date.parse(text) : Number(text.padEnd(13, "0"));
  return time > startedAt - SECOND_MS && time < updatedAt + SECOND_MS;
}

function formsOf(state: RunState, args: JsonObject): readonly [exact: string, masked: string] {
  const known = formsByArgs.get(args);
  if (known) return known;
  const exact = canonicalJson(args);
  const masked = exact
    .replace(UUID, (uuid) => (wasGiven(state, uuid) ? uuid : "<new id>"))
    .replace(TIME, (time) => (isClockReading(state, time) ? "<now>" : time));
  formsByArgs.set(args, [exact, masked]);
  return [exact, masked];
}

/** An edited write counts both as it was asked for and as it was sent. */
export function isSameWrite(state: RunState, call: CallState, earlier: ShownCall): boolean {
  if (call.tool !== earlier.tool) return false;
  const versions = ({ args, requestedArgs }: ShownCall): string[] =>
    [args, requestedArgs ?? []].flat().flatMap((version) => formsOf(state, version));
  const ours = versions(call);
  return versions(earlier).some((form) => ours.includes(form));
}
