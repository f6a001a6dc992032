// What a model is told of a call.
import type { CallResult, Discovery, RunView } from "@reprise/contracts";
import { type RunState, viewOf } from "@reprise/run";
import { isJsonObject, type Json } from "@reprise/util/json";
import { digestOf } from "../text/digest.ts";
import { cut, takeWhatFits } from "../text/fit.ts";
import { editOf } from "./edits.ts";
import { type FailureHints, hintLines, howToGoOn } from "./mending.ts";
import { functionName } from "./names.ts";

const NOTE_CHARS_MAX = 1000;

export function note(outcome: CallResult["outcome"], text: string): CallResult {
  return { outcome, text: cut(text, NOTE_CHARS_MAX), digest: digestOf(text), writes: "none", tools: [] };
}

export function failure(reason: string): CallResult {
  return note("error", `Error: ${reason}`);
}

/** Base64 would fill the context and tell a model nothing. */
function withoutMedia(_key: string, value: unknown): unknown {
  const isMedia =
    isJsonObject(value) && (value.type === "image" || value.type === "audio") && "mimeType" in value;
  return isMedia ? { ...value, data: "(left out)" } : value;
}

function textOf(value: Json): string {
  return typeof value === "string" && value !== "" ? value : JSON.stringify(value, withoutMedia);
}

function outcomeText(view: RunView, written: readonly string[]): string {
  const { result = null, error, logs, doubtfulWrites } = view;
  if (!error) return result === null && logs.length > 0 ? logs.join("\n") : textOf(result);
  const place = error.line === undefined || error.line === 1 ? "" : ` at line ${error.line}`;
  const warning = written.length > 0 ? `Writes had been sent to ${written.join(", ")}. ` : "";
  const doubt = doubtfulWrites
    ? "One may or may not have happened: say so. You may only read from now on. "
    : "";
  return `Error: ${warning}${doubt}${howToGoOn(view)}${error.name}${place}: ${error.message}`;
}

/** Of a run that has ended. The notice of a cut comes first, where a tight prompt will not cut it in turn. */
export function runResult(state: RunState, charsMax: number, hints: FailureHints = {}): CallResult {
  const view = viewOf(state);
  const calls = [...state.calls.values()];
  const writes = calls.filter(({ effect }) => effect !== "read");
  const written = [...new Set(writes.filter(({ wasSent }) => wasSent).map(({ tool }) => tool))];
  const whole = [outcomeText(view, written), ...hintLines(hints)].join("\n");
  const isRejected = view.error?.name === "PermissionError" && calls.some(({ from }) => from === "rejection");
  const notice = `(The start of ${whole.length} characters. Use execute to return only what you need.)\n`;
  const unsent = writes.length > 0 ? "asked" : "none";
  const edits = view.editedCalls?.map(editOf) ?? [];
  return {
    outcome: view.status === "completed" ? "value" : "error",
    text: whole.length <= charsMax ? whole : cut(notice + whole, charsMax),
    digest: digestOf(whole + edits.map(({ text }) => text).join()),
    writes: written.length > 0 ? "sent" : unsent,
    ...(view.doubtfulWrites && { isInDoubt: true }),
    ...(isRejected && { isRejected }),
    ...(edits.length > 0 && { edits }),
    tools: [...new Set(calls.map(({ tool }) => tool))],
  };
}

export function usableTools({ tools }: Discovery): Discovery["tools"] {
  return tools.filter(({ verdict }) => verdict !== "deny");
}

export function discoveryResult(found: Discovery, charsMax: number): CallResult {
  const tools = usableTools(found);
  const entries = [
    ...(found.servers ?? []).map(({ name, about }) => `// Server ${name}: ${about}`),
    ...found.capabilities.map(({ signature }) => signature),
    ...tools.map(({ id, signature }) => `// Also the tool ${functionName(id)}\n${signature}`),
  ].map((entry) => cut(entry, charsMax - 2));
  const shown = takeWhatFits(entries, charsMax, ({ length }) => length + 2).join("\n\n");
  const text = shown || cut(`Nothing matches. ${found.notice ?? ""}`.trim(), charsMax);
  // The same tools in another order are nothing new.
  const digest = digestOf(entries.toSorted().join());
  return { outcome: "value", text, digest, writes: "none", tools: tools.map(({ id }) => id) };
}
