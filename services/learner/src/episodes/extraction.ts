import { defaultsOf, type ImportedTrace, type Trace } from "@reprise/contracts";
import { canonicalJson, type Json } from "@reprise/util/json";
import { Slicer } from "@reprise/util/slicing";
import type { Generalized } from "../programs/generalize.ts";
import { redactSecrets, withoutSecrets } from "../programs/secrets.ts";
import { toolResultsOf } from "../shapes/shape-store.ts";
import { digest } from "../text/digest.ts";
import { contentsOf } from "../text/values.ts";
import { attemptOfProgram, attemptsOfCapabilities, hasWorked } from "./attempts.ts";
import { distinctLinks, flowOfProgram, flowOfValues } from "./data-flow.ts";
import type { Episode, EpisodeCall, Extraction } from "./episode.ts";
import { lessonOf, withoutValues } from "./lesson.ts";

const INTENT_CHARS_MAX = 2000;
const ERROR_CHARS_MAX = 200;

const distinct = (items: readonly string[]): string[] => [...new Set(items)];

/** Intents and errors are shown to everyone in the tenant, and intents may go to a remote embedder. */
export function cleanIntent(intent: string | undefined): string {
  return redactSecrets((intent ?? "").trim().slice(0, INTENT_CHARS_MAX));
}

function workingTools(calls: readonly EpisodeCall[]): string[] {
  return distinct(calls.filter(({ status }) => status === "succeeded").map(({ tool }) => tool));
}

function cleanError(message: string, sent: Json | undefined, secrets: readonly string[] = []): string {
  const start = withoutSecrets(message.slice(0, INTENT_CHARS_MAX), secrets);
  return withoutValues(start, sent).slice(0, ERROR_CHARS_MAX);
}

function lastErrors(
  failed: readonly { tool: string; args?: Json | undefined; message: string }[],
  secrets?: readonly string[],
): Episode["errors"] {
  const last = new Map(failed.map((call) => [call.tool, call]));
  return [...last.values()].map(({ tool, args, message }) => ({
    tool,
    message: cleanError(message, args, secrets),
  }));
}

/** Programs that find nothing all agree, right or wrong, so such a run has no outcome to compare. */
function outcomeOf({ result, calls }: Trace): string | undefined {
  if (contentsOf(result).length === 0) return undefined;
  const writes = calls.filter(({ effect }) => effect !== "read");
  return digest(canonicalJson([result, writes.map(({ tool, args, status }) => [tool, args, status])]));
}

export function extractFromRun(trace: Trace, general: Generalized): Extraction {
  const redacted = (text: string): string => withoutSecrets(text, general.secrets);
  const calls = trace.calls.map(({ tool, args, result, status, sample, toolDigest }) => ({
    tool,
    args,
    result,
    status,
    sample,
    toolDigest,
  }));
  const { links, operationLinks } = flowOfProgram(trace);
  const wasStopped =
    trace.status === "aborted" || calls.some(({ status }) => status === "rejected" || status === "denied");
  const at = trace.endedAt ?? trace.startedAt;
  const tools = workingTools(calls);
  const failed = trace.calls.filter(({ status }) => status === "failed");
  const success = hasWorked({ calls: trace.calls, hasReturned: trace.status === "completed" });
  return {
    episode: {
      id: trace.run,
      at,
      source: "run",
      by: trace.by,
      intent: redacted(cleanIntent(trace.intent)),
      success,
      wasStopped,
      durationMs: at - trace.startedAt,
      tools,
      links: distinctLinks([...links, ...flowOfValues(calls.filter(({ status }) => status === "succeeded"))]),
      operations: distinct(trace.nodes.filter(({ kind }) => kind === "operation").map(({ tool }) => tool)),
      errors: lastErrors(
        failed.map((call) => ({ ...call, message: call.error?.message ?? "Its outcome is in doubt." })),
        general.secrets,
      ),
      capabilities: distinct(trace.capabilities.map(({ name }) => name)),
      capabilityAttempts: attemptsOfCapabilities(trace),
      program:
        general.kind === "general"
          ? {
              fingerprint: general.fingerprint,
              parameters: general.parameters,
              sequence: distinct(calls.map(({ tool }) => tool)),
              callCount: calls.length,
              namesTools: general.reach.paths.some(([server]) => server !== "cap"),
              attempt: attemptOfProgram(trace, defaultsOf(general.parameters)),
              outcome: success ? outcomeOf(trace) : undefined,
            }
          : undefined,
      lesson: lessonOf(trace, general, {
        intent: (text) => redacted(cleanIntent(text)),
        error: (message, sent) => cleanError(message, sent, general.secrets),
      }),
    },
    // Programs that share a fingerprint can differ in a fault, such as a `const` that is assigned to.
    source: general.kind === "general" && success ? { code: general.code, reach: general.reach } : undefined,
    calls,
    toolResults: toolResultsOf(calls),
    skipped: trace.skipped,
    operationLinks,
  };
}

export const importedEpisodeId = (id: string): string => `import:${digest(id)}`;

export function extractFromImport(trace: ImportedTrace & { id: string }, importedAt: number): Extraction {
  const calls = trace.calls.map(({ tool, args, result, error }): EpisodeCall => ({
    tool,
    args,
    result,
    status: error ? "failed" : "succeeded",
  }));
  const called = new Set(calls.map(({ tool }) => tool));
  const links = trace.links ?? flowOfValues(calls.filter(({ status }) => status === "succeeded"));
  return {
    episode: {
      id: importedEpisodeId(trace.id),
      at: Math.min(trace.at ?? importedAt, importedAt),
      source: "import",
      intent: cleanIntent(trace.intent),
      success: trace.success,
      wasStopped: false,
      durationMs: 0,
      tools: workingTools(calls),
      links: distinctLinks(links.filter((link) => link.every((tool) => called.has(tool)))),
      operations: [],
      errors: lastErrors(
        trace.calls.flatMap(({ error, ...call }) =>
          error && error !== true ? [{ ...call, message: error }] : [],
        ),
      ),
      capabilities: [],
    },
    calls,
    importedAt,
    skipped: [],
    operationLinks: [],
  };
}

/** Sending a request again adds nothing, while a trace that one request holds three times counts three times. */
export async function withIds(traces: readonly ImportedTrace[]): Promise<(ImportedTrace & { id: string })[]> {
  const seen = new Map<string, number>();
  const idOf = (trace: ImportedTrace): string => {
    const content = digest(canonicalJson(trace));
    seen.set(content, (seen.get(content) ?? 0) + 1);
    return `${content}.${seen.get(content)}`;
  };
  const slicer = new Slicer();
  const identified = [];
  for (const trace of traces) {
    await slicer.spendOn(trace);
    identified.push({ ...trace, id: trace.id ?? idOf(trace) });
  }
  return identified;
}
