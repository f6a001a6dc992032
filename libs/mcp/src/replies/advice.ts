// What a model should do next, in the words of the three tools.
import {
  hasWorkToContinue,
  type Decision,
  proposal as proposalSchema,
  type RunError,
  runPageUrl,
  signInPageUrl,
  type RunView,
  undoWarning,
} from "@reprise/contracts";
import type { McpSettings } from "../session/session.ts";
import { startOf } from "./fit.ts";

const EXCERPT_CHARS_MAX = 160;
const MATCHED_CHARS_MAX = 1000;

const EDITED =
  "A person changed the calls in editedCalls: args replaced your requestedArgs. Report what was really sent.";
const NOT_LISTABLE = "mcp cannot be listed. discover finds tools, also by a server's name.";
const NOT_AWAITED = "The run is done. If you did not expect null: a call gives a promise, so await it.";

/** The first that fits `Name: message` is given. */
const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/^\w+: There is no .* The server is down: /, "Try again later, or tell the user that the server is down."],
  [/^\w+: There is no .*(tool|server|capability) "/, "Find the exact name with discover."],
  [/^\w+: The input of mcp\./, "Compare it with the tool's signature: discover gives it for the tool's id."],
  [
    /^TypeError: crypto\.createHash is not a function/,
    'Use Buffer.from(await crypto.subtle.digest("SHA-256", Buffer.from(text))).toString("hex").',
  ],
  [
    /^ReferenceError: (fetch|require|process|fs) is not defined/,
    "A program has only the standard globals. Reach files and the network through tools: see discover.",
  ],
  [
    /^ReferenceError: \S+ is not defined/,
    'A program has only the standard globals. A tool is mcp.server.tool(input), or mcp.server["a-name"](input).',
  ],
  [/^CheckError:/, "No call was made. Fix it and execute it again."],
  [/^(SyntaxError|TaskListError):/, "Fix it and execute it again."],
  [/^PermissionError: Repeating /, "The write was not sent again."],
  [
    /^(PermissionError|AbortError): The (call to|question|checkpoint) .*?was rejected: /,
    "It was rejected for the reason in the error. Act on that reason, and try again only if it allows that.",
  ],
  [/^PermissionError:/, "The call was not allowed. Tell the user, and do not try to get round it."],
  [/^LimitError:/, "Do less in one run, or hold less data at once."],
  [/^InDoubtError:/, "A write may or may not have happened. Check before you repeat it."],
  [/^TypeError:/, "A tool's value may not be shaped as you assumed, or its call may lack an await."],
];

/** Nothing if the error does not say where it arose. */
export function excerptOf(code: string, { line, column = 1 }: RunError): string | undefined {
  const text = line === undefined ? undefined : code.split(/\r\n?|\n/)[line - 1];
  const from = column > EXCERPT_CHARS_MAX ? column - EXCERPT_CHARS_MAX / 2 : 0;
  return text && startOf(text.slice(from), EXCERPT_CHARS_MAX).trim().toWellFormed();
}

export function remedyFor({ name, message }: RunError): string | undefined {
  const told = `${name}: ${startOf(message, MATCHED_CHARS_MAX)}`;
  return REMEDIES.find(([pattern]) => pattern.test(told))?.[1];
}

/** A new run would repeat what this one wrote, or what it took over from another. */
function howToContinue(view: RunView): string[] {
  const { id, continuedBy } = view;
  if (continuedBy !== undefined) return [`Run ${continuedBy} has continued this one. Go on from there.`];
  if (!hasWorkToContinue(view)) return [];
  return [
    `If the job should go on, execute the whole mended program with continues: "${id}". Writes already made are then not repeated.`,
  ];
}

function afterFailure(view: RunView): string[] {
  const { error, diagnostics } = view;
  return [
    (error && remedyFor(error)) ?? [],
    diagnostics ? "The cause may be in diagnostics." : [],
    howToContinue(view),
  ].flat();
}

function isAboutResults(standing: unknown): boolean {
  const kind = proposalSchema.safeParse(standing).data?.trigger?.kind;
  return kind === "files" || kind === "field";
}

/** Mistakes that throw nothing, and only leave the result empty. */
function afterCompletion({ result, proposal }: RunView, code: string): string[] {
  if (isAboutResults(proposal)) return [INCOMPLETE];
  if (/Object\.(keys|entries|values)\(mcp\b/.test(code)) return [NOT_LISTABLE];
  return result === null && /= *mcp\./.test(code) && !/\b(await|then)\b/.test(code) ? [NOT_AWAITED] : [];
}

const INCOMPLETE =
  'The result may be incomplete: read "proposal", and tell the user or do the rest in another run.';

function forProposal(run: string): string {
  const accept = controlCall(run, "command", { command: { type: "replan", requirement: "…", tasks: ["…"] } });
  return (
    `The plan may no longer fit: read "proposal". To add its tasks, fill in what is "missing" and call ${accept}. ` +
    "Beside code, their values go to the context in the run's state, not into its result: to change code, reject and execute it anew. " +
    "Approving applies nothing of it."
  );
}

export function controlCall(run: string, action: string, rest: object = {}): string {
  return `control(${JSON.stringify({ run, action, ...rest })})`;
}

function forAgent(run: string, { id, kind }: Decision): string {
  if (kind === "repeat") {
    const reuse = controlCall(run, "answer", { decision: id, answer: { action: "reuse" } });
    return `The run stopped before it repeated a write. To take the earlier result and go on: ${reuse}. Answer "retry" only if the write must really happen again.`;
  }
  const answer = kind === "question" ? { action: "answer", value: "…" } : { action: "approve" };
  return `The run waits for you: ${controlCall(run, "answer", { decision: id, answer })}.`;
}

export function askUserToDecide(run: string, { formatCommand, gatewayUrl }: McpSettings): string {
  // Not `approve`, which would take the agent's word for it: `watch` shows the real call and then asks.
  const command = formatCommand("watch", run);
  const url = gatewayUrl?.();
  const orOpen = url === undefined ? "" : ` or to open ${runPageUrl(url, run)} in a browser,`;
  return (
    `A person must decide, and you cannot do it for them. Ask the user to run \`${command}\` ` +
    `in a terminal of their own,${orOpen} where they can see it and approve or answer.`
  );
}

function forSignIn(run: string, server: string, { formatCommand, gatewayUrl }: McpSettings): string {
  const url = gatewayUrl?.();
  const orOpen = url === undefined ? "" : `, or to open ${signInPageUrl(url, server)} in a browser`;
  return (
    `The user must sign in to ${server}. Ask them to run \`${formatCommand("login", server)}\`${orOpen}. ` +
    `The run then goes on by itself: call ${controlCall(run, "wait")}.`
  );
}

function nextStep(view: RunView, settings: McpSettings, code: string): string[] {
  const { id, status, pending, paused } = view;
  if (status === "failed" || status === "aborted") return afterFailure(view);
  if (status === "completed") return afterCompletion(view, code);
  const own = pending.find(({ audience }) => audience === "agent");
  if (own)
    return [
      ...(own.kind === "checkpoint" && own.reason && view.proposal ? [forProposal(id)] : []),
      forAgent(id, own),
    ];
  if (pending[0]?.signIn) return [forSignIn(id, pending[0].signIn.server, settings)];
  if (pending[0]) return [`${askUserToDecide(id, settings)} Then call ${controlCall(id, "wait")}.`];
  if (paused) return [`The run is paused: ${controlCall(id, "command", { command: { type: "resume" } })}.`];
  return [`The run is still going. Do not execute it again: call ${controlCall(id, "wait")}.`];
}

export function adviceFor(view: RunView, settings: McpSettings, code = ""): string[] {
  const warning = view.changes && undoWarning(view.changes);
  return [
    ...(view.editedCalls ? [EDITED] : []),
    ...(warning ? [`${warning} Tell the user.`] : []),
    ...nextStep(view, settings, code),
  ];
}
