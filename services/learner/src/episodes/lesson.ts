// What a run can teach the next agent: its program as an example, or how it failed and how it was mended.
import { type Trace, type TracedCall, typeOfValue } from "@reprise/contracts";
import { canonicalJson, type Json, sameJson } from "@reprise/util/json";
import type { CallTargets, Generalized } from "../programs/generalize.ts";
import type { Outline } from "../programs/outline.ts";
import { digest } from "../text/digest.ts";
import { contentsOf, scalarText } from "../text/values.ts";

const TOOLS_MAX = 20;
const CALLS_A_TOOL_MAX = 10;
const KEYS_MAX = 20;
const KEY_CHARS_MAX = 40;
const DIGEST_CHARS = 8;
const MASKED_VALUES_MAX = 50;
/** What the engine throws when code takes a result for something that it is not. */
const MISREADINGS = new Set(["TypeError", "SyntaxError", "RangeError"]);

/** How a run called one tool. */
export interface Usage {
  readonly tool: string;
  /** Of the tool's definition. */
  readonly digest: string | undefined;
  /** Under each key, the `markOf` each value that it was given. */
  readonly args: readonly (readonly [key: string, marks: readonly string[]])[];
}

export interface Failure {
  readonly tool: string;
  readonly message: string;
  /** The tool answered, and the program failed on its result. */
  readonly isMisreading: boolean;
}

export interface Lesson {
  /** In the order of their first calls. Of the tool that a run failed on, only that call counts. */
  readonly usages: readonly Usage[];
  readonly failure?: Failure | undefined;
  readonly continues?: string | undefined;
  readonly searchedFor?: string | undefined;
  /** It gave back nothing, or one tool's result as it came, as when an agent takes a look. */
  readonly isIdle?: boolean;
  readonly program?: (Outline & Pick<CallTargets, "paths">) | undefined;
}

/** A value's type and a digest, by which it can be recognized but not read. */
export function markOf(value: Json): string {
  const type = Array.isArray(value) ? "list" : value === null ? "null" : typeOfValue(value);
  return `${type} ${digest(canonicalJson(value)).slice(0, DIGEST_CHARS)}`;
}

/** An error often repeats what it was sent, and a value can be a common word. */
export function withoutValues(message: string, sent: Json | undefined): string {
  const texts = contentsOf(sent).flatMap((value) => scalarText(value) ?? []);
  return texts
    .filter((text) => message.includes(text))
    .slice(0, MASKED_VALUES_MAX)
    .reduce(
      (rest, text) =>
        rest.replace(new RegExp(`(?<![\\p{L}\\p{N}_])${RegExp.escape(text)}(?![\\p{L}\\p{N}_])`, "gu"), "…"),
      message,
    );
}

function usageOf(tool: string, calls: readonly TracedCall[]): Usage {
  const given = calls
    .slice(0, CALLS_A_TOOL_MAX)
    .flatMap(({ args }) => Object.entries(args).slice(0, KEYS_MAX));
  const byKey = [...Map.groupBy(given, ([key]) => key.slice(0, KEY_CHARS_MAX))].slice(0, KEYS_MAX);
  return {
    tool,
    digest: calls.findLast(({ toolDigest }) => toolDigest)?.toolDigest,
    args: byKey.map(([key, same]) => [key, [...new Set(same.map(([, value]) => markOf(value)))]]),
  };
}

/** The call that a failed run fell over. A refusal by a person or by policy is no fault of the program's. */
function stumblingCall({ status, error, calls }: Trace): TracedCall | undefined {
  if (status !== "failed" || !error) return undefined;
  const thrown = calls.findLast((call) => call.error && error.message.includes(call.error.message));
  const last = calls.at(-1);
  const call = thrown ?? (last?.error || MISREADINGS.has(error.name) ? last : undefined);
  return call?.status === "rejected" || call?.status === "denied" ? undefined : call;
}

/** Each takes secrets out of a text and shortens it. */
interface Cleaners {
  intent(text: string): string;
  error(message: string, sent: Json): string;
}

export function lessonOf(trace: Trace, general: Generalized, clean: Cleaners): Lesson {
  const { calls, continues, searchedFor, result, error } = trace;
  const stumbled = stumblingCall(trace);
  const byTool = [...Map.groupBy(calls, ({ tool }) => tool)].slice(0, TOOLS_MAX);
  const hasWritten = calls.some(({ effect }) => effect !== "read");
  const isEcho = calls.length === 1 && sameJson(result ?? null, calls[0]?.result ?? null);
  const mayBeExample = trace.status === "completed" && Boolean(trace.intent || searchedFor || continues);
  return {
    usages: byTool.map(([tool, same]) => usageOf(tool, tool === stumbled?.tool ? [stumbled] : same)),
    failure: stumbled && {
      tool: stumbled.tool,
      message: clean.error((stumbled.error ?? error)?.message ?? "", stumbled.args),
      isMisreading: !stumbled.error,
    },
    continues,
    searchedFor: searchedFor && clean.intent(searchedFor),
    isIdle: !hasWritten && (isEcho || contentsOf(result).length === 0),
    program:
      general.kind === "general"
        ? {
            ...general.outline,
            ...(mayBeExample ? { paths: general.reach.paths } : { paths: [], pieces: undefined }),
          }
        : undefined,
  };
}
