// How a piece of code went in one run and, if it failed, whether what it was given could be the cause.
import {
  type RunError,
  type Trace,
  type TracedCall,
  type TracedCapability,
  typeOfValue,
} from "@reprise/contracts";
import { isJsonObject, type Json } from "@reprise/util/json";
import { digest } from "../text/digest.ts";
import { contentsOf, isLeaf, partsOf, scalarText } from "../text/values.ts";
import type { Attempt, CapabilityAttempt } from "./episode.ts";

const INPUTS_MAX = 100;
const TEXT_CHARS_MAX = 2000;
const DIGEST_CHARS = 12;
/** Of one capability in one run: this many of its last calls that returned, and as many of the others. */
const CALLS_ASSESSED_MAX = 10;
/** A longer result is data, whatever words it holds. */
const NOTICE_VALUES_MAX = 3;

// MCP gives a tool's error no code, so its words are all there is to go by.
const MISSING = /not[ _-]?found|no such|not exist|n't exist|\b(404|ENOENT)\b/i;
const REFUSED =
  /invalid|not (a )?valid|validation|unknown(?! error)|required|must be|out of range|already|\b(400|409|422)\b/i;
const OUTAGE =
  /could not be reached|unavailable|internal (server )?error|timed? ?out|is down|unauthori[sz]ed|ECONN|(HTTP|status|code):? 5\d\d\b/i;

interface Execution {
  readonly given: readonly (Json | undefined)[];
  readonly calls: readonly TracedCall[];
  readonly hasReturned: boolean;
  readonly error: RunError | undefined;
}

interface Input {
  readonly digest: string;
  /** Empty where it cannot be recognized in other text, and so may have gone anywhere. */
  readonly text: string;
}

const shortDigest = (value: unknown): string => digest(JSON.stringify(value)).slice(0, DIGEST_CHARS);

/** Each value under its key. An inner object counts by its keys and a list by being empty, since either can be wrong. */
function inputsOf(given: readonly (Json | undefined)[]): Input[] {
  const parts = given.flatMap(partsOf).filter(({ key }) => key !== "");
  return parts.slice(0, INPUTS_MAX).flatMap(({ key, value }) => {
    if (Array.isArray(value) && value.length > 0) return [];
    const identity = isJsonObject(value) ? Object.keys(value).sort() : value;
    return [
      { digest: shortDigest([key, identity]), text: scalarText(value)?.slice(0, TEXT_CHARS_MAX) ?? "" },
    ];
  });
}

export function digestsOfInputs(args: Json): string[] {
  return inputsOf([args]).map((input) => input.digest);
}

function namedIn(text: string, inputs: readonly Input[]): Input[] {
  const asWord = (input: Input): RegExp =>
    new RegExp(`(?<![\\p{L}\\p{N}])${RegExp.escape(input.text)}(?![\\p{L}\\p{N}])`, "iu");
  return inputs.filter((input) => input.text !== "" && asWord(input).test(text));
}

function sentIn({ args }: TracedCall, inputs: readonly Input[]): Input[] {
  const sent = partsOf(args).map(({ value }) => scalarText(value) ?? "");
  return [...namedIn(sent.join("\n"), inputs), ...inputs.filter(({ text }) => text === "")];
}

function shapeOf({ tool, result }: TracedCall): string {
  const fields = partsOf(result).flatMap(({ key, value }) =>
    isLeaf(value) ? [`${key}: ${typeOfValue(value)}`] : [],
  );
  return shortDigest([tool, [...new Set(fields)].sort()]);
}

/** Whether a tool said, without an error, that it has nothing for these arguments. */
function foundNothing({ args, result }: TracedCall): boolean {
  const echoes = new Set(contentsOf(args).map(scalarText));
  const texts = contentsOf(result).map((value) => scalarText(value) ?? "true");
  const news = texts.filter((text) => !echoes.has(text));
  return news.length === 0 || (news.length <= NOTICE_VALUES_MAX && news.some((text) => MISSING.test(text)));
}

const failedOn = (suspects: readonly Input[], shape?: string): Attempt => ({
  outcome: "failed",
  inputs: suspects.map((input) => input.digest),
  shape,
});

const EXCUSED: Attempt = { outcome: "excused", inputs: [] };

function afterToolError(call: TracedCall, inputs: readonly Input[]): Attempt {
  const message = call.error?.message.slice(0, TEXT_CHARS_MAX);
  if (message === undefined || OUTAGE.test(message)) return failedOn([]);
  // Its schema refused the arguments. A schema that has changed degrades the capability by itself.
  if (call.status === "unsent") return failedOn(inputs);
  const sent = sentIn(call, inputs);
  const named = namedIn(message, sent);
  // A record can have gone since its id last worked.
  if (named.length > 0 && MISSING.test(message)) return EXCUSED;
  if (named.length > 0) return failedOn(named);
  return failedOn(MISSING.test(message) || REFUSED.test(message) ? sent : []);
}

function afterOwnError({ calls, error }: Execution, inputs: readonly Input[]): Attempt {
  const named = namedIn(error?.message.slice(0, TEXT_CHARS_MAX) ?? "", inputs);
  if (named.length > 0) return failedOn(named);
  const last = calls.at(-1);
  if (last?.result === undefined) return failedOn(inputs);
  return foundNothing(last) ? failedOn(sentIn(last, inputs)) : failedOn(inputs, shapeOf(last));
}

const isRefused = ({ status }: TracedCall): boolean => status === "rejected" || status === "denied";
const hasFailed = ({ status, error }: TracedCall): boolean => status === "failed" || error !== undefined;

/** Code that only caught its errors has not done its job. */
export function hasWorked({ calls, hasReturned }: Pick<Execution, "calls" | "hasReturned">): boolean {
  const hasResult = !calls.some(hasFailed) || calls.some(({ status }) => status === "succeeded");
  return hasReturned && hasResult && !calls.some(isRefused);
}

function wasStopped({ status, answers = [], error, setsLimits, wasSteered }: Trace): boolean {
  return (
    status === "aborted" ||
    wasSteered === true ||
    answers.some(({ action }) => action === "reject") ||
    (setsLimits === true && error?.name === "LimitError")
  );
}

function attemptOf(execution: Execution, trace: Trace): Attempt {
  const { given, calls, error } = execution;
  const answers = (trace.answers ?? []).map(({ value = null, args }): Json => args ?? { answer: value });
  const inputs = inputsOf([...given, ...answers]);
  if (hasWorked(execution)) {
    const last = calls.at(-1);
    return { outcome: "worked", inputs: inputs.map((input) => input.digest), shape: last && shapeOf(last) };
  }
  if (calls.some(isRefused) || wasStopped(trace)) return EXCUSED;
  const failed = calls.filter(hasFailed);
  const cause =
    failed.findLast((call) => call.error && error?.message.includes(call.error.message)) ??
    failed.find((call) => call === calls.at(-1)) ??
    (error ? undefined : failed.at(-1));
  return cause ? afterToolError(cause, inputs) : afterOwnError(execution, inputs);
}

/** `literals` are the values in its code that a capability takes as parameters. */
export function attemptOfProgram(trace: Trace, literals: Json): Attempt {
  const { args, calls, status, error } = trace;
  return attemptOf({ given: [args, literals], calls, hasReturned: status === "completed", error }, trace);
}

/** The calls that each capability call made, itself or through others. */
function callsWithin({ calls, capabilities }: Trace): Map<string, TracedCall[]> {
  const callers = new Map(capabilities.map(({ id, within }) => [id, within]));
  const made = new Map<string, TracedCall[]>();
  for (const call of calls) {
    for (let id = call.within; id !== undefined; id = callers.get(id)) {
      if (!made.get(id)?.push(call)) made.set(id, [call]);
    }
  }
  return made;
}

export function attemptsOfCapabilities(trace: Trace): CapabilityAttempt[] {
  const made = callsWithin(trace);
  const endedAt = trace.endedAt ?? trace.startedAt;
  const attempt = ({ id, args, outcome, error }: TracedCapability): Attempt => {
    // A trace that was stored before calls had ids does not say whose each call was.
    const calls = id === undefined ? trace.calls : (made.get(id) ?? []);
    if (outcome)
      return attemptOf({ given: [args], calls, hasReturned: outcome === "returned", error }, trace);
    // The run's end cut it short. That is its own doing only if it passed a limit.
    if (id !== undefined && trace.error?.name !== "LimitError") return EXCUSED;
    return attemptOf(
      { given: [args], calls, hasReturned: trace.status === "completed", error: trace.error },
      trace,
    );
  };
  const groups = Map.groupBy(trace.capabilities, ({ name, outcome }) => `${name} ${outcome}`);
  return [...groups.values()]
    .flatMap((group) => group.slice(-CALLS_ASSESSED_MAX))
    .map((call) => ({
      ...attempt(call),
      name: call.name,
      version: call.version,
      at: call.startedAt ?? endedAt,
      durationMs: call.durationMs ?? endedAt - trace.startedAt,
    }));
}
