// What a model should do next, in the words of the three tools.
import type { Decision, RunError, RunView } from "@reprise/contracts";
import type { McpSettings } from "../gateway.ts";
import { startOf } from "./fit.ts";

const EXCERPT_CHARS_MAX = 160;

const BY_ERROR: Readonly<Record<string, string>> = {
  SyntaxError: "Fix the program and execute it again.",
  PermissionError: "The call was not allowed. Tell the user, and do not try to get round it.",
  LimitError: "Do less in one run, or hold less data at once.",
  InDoubtError: "A write may or may not have happened. Check before you repeat it.",
  ToolError: "Compare the input with the tool's signature: discover gives it in full for the tool's id.",
  TypeError: "If a tool's value is not shaped as you assumed, return it once to look at it.",
};

/** Nothing if the error does not say where it arose. */
export function excerptOf(code: string, { line, column = 1 }: RunError): string | undefined {
  const text = line === undefined ? undefined : code.split(/\r\n?|\n/)[line - 1];
  const from = column > EXCERPT_CHARS_MAX ? column - EXCERPT_CHARS_MAX / 2 : 0;
  return text && startOf(text.slice(from), EXCERPT_CHARS_MAX).trim().toWellFormed();
}

function remedyFor({ name, message }: RunError): string | undefined {
  if (/^There is no .*(tool|server|capability) "/.test(message)) return "Find the exact name with discover.";
  if (message.startsWith("The input of ")) return BY_ERROR.ToolError;
  if (name === "ReferenceError" && /^(fetch|require|process|Buffer|fs) is not defined/.test(message)) {
    return "A program has only the standard globals. Reach files and the network through tools: see discover.";
  }
  return Object.hasOwn(BY_ERROR, name) ? BY_ERROR[name] : undefined;
}

function afterFailure({ error, results, doubtfulWrites }: RunView): string[] {
  const hasCalled = results !== undefined || doubtfulWrites !== undefined;
  return [
    (error && remedyFor(error)) ?? [],
    hasCalled ? "The calls in results were made, and a new run would make them again." : [],
  ].flat();
}

export function controlCall(run: string, action: string, rest: object = {}): string {
  return `control(${JSON.stringify({ run, action, ...rest })})`;
}

function forAgent(run: string, { id, kind }: Decision): string {
  const answer = kind === "question" ? { action: "answer", value: "…" } : { action: "approve" };
  return `The run waits for you: ${controlCall(run, "answer", { decision: id, answer })}.`;
}

function forPerson(run: string, { spell }: McpSettings): string {
  // Not `approve`, which would take the agent's word for it: `watch` shows the real call and then asks.
  const command = spell("watch", run);
  return (
    `A person must decide, and you cannot do it for them. Ask the user to run \`${command}\` ` +
    `in a terminal of their own, where they can see it and approve or answer. Then call ${controlCall(run, "wait")}.`
  );
}

export function adviceFor(view: RunView, settings: McpSettings): string[] {
  const { id, status, pending, paused } = view;
  if (status === "failed") return afterFailure(view);
  if (status === "completed" || status === "aborted") return [];
  const own = pending.find(({ audience }) => audience === "agent");
  if (own) return [forAgent(id, own)];
  if (pending[0]) return [forPerson(id, settings)];
  if (paused) return [`The run is paused: ${controlCall(id, "command", { command: { type: "resume" } })}.`];
  return [`The run is still going. Do not execute it again: call ${controlCall(id, "wait")}.`];
}
