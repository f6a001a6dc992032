// A client's deny and ask rules, as limits on a server's policy. They can only make it stricter.
import { type ApprovalMode, approvalMode, type ServerPolicy } from "@reprise/contracts";
import { lookUp } from "@reprise/util/tool-names";

export interface ClientRule {
  readonly mode: "hil" | "deny";
  /** Claude Code's `mcp__server__tool` or Cursor's `Mcp(server:tool)`, where `*` is any text. */
  readonly text: string;
}

export interface PolicyLimits {
  /** The least that every tool of the server is held to. */
  readonly mode: ApprovalMode;
  readonly tools: ReadonlyMap<string, ApprovalMode>;
  /** A deny rule that picks tools by a pattern, which a policy cannot say. */
  readonly deniedPattern?: string | undefined;
}

export function matchesGlob(pattern: string, text: string): boolean {
  const literals = pattern.split(/\*+/).map((literal) => literal.replace(/[^\w]/g, "\\$&"));
  return new RegExp(`^${literals.join(".*")}$`, "s").test(text);
}

function strictest(...modes: (ApprovalMode | undefined)[]): ApprovalMode {
  return approvalMode.options.findLast((mode) => modes.includes(mode)) ?? "auto";
}

/** Claude Code writes `_` for any other character of a server's or tool's name. */
export function normalizeName(name: string): string {
  return name.replace(/[^\w*-]/g, "_");
}

/** The tools of this server that a rule names: one name, a pattern, `*` for all, or nothing. */
function toolsNamed(text: string, server: string): string | undefined {
  const [, cursorServer, cursorTool = "*"] = /^Mcp\(([^:]+)(?::(.+))?\)$/.exec(text) ?? [];
  if (cursorServer !== undefined) return matchesGlob(cursorServer, server) ? cursorTool : undefined;
  // Claude Code skips an MCP rule that has anything else in parentheses.
  const bare = text.replace(/\(\*?\)$/, "");
  if (bare.includes("(")) return undefined;
  const rule = normalizeName(bare);
  const stem = `mcp__${normalizeName(server).replaceAll("*", "_")}`;
  if (matchesGlob(rule, stem) || matchesGlob(rule, `${stem}__`)) return "*";
  // A name may itself hold the separator, so each one is tried.
  const end = rule.matchAll(/(?=__)/g).find(({ index }) => matchesGlob(rule.slice(0, index), stem));
  if (end) return rule.slice(end.index + "__".length);
  // In `mcp__*delete*`, the first star stands for the server's name and the start of the tool's.
  const star = rule.indexOf("*");
  const spansBoth = star >= 0 && `${stem}__`.startsWith(rule.slice(0, star)) && !rule.includes("__", star);
  return spansBoth ? rule.slice(star) : undefined;
}

export function limitsOf(rules: readonly ClientRule[], server: string): PolicyLimits {
  const tools = new Map<string, ApprovalMode>();
  let serverMode: ApprovalMode = "auto";
  let deniedPattern: string | undefined;
  for (const { mode, text } of rules) {
    const named = toolsNamed(text.trim(), server);
    if (named === undefined) continue;
    if (!named.includes("*")) tools.set(named, strictest(mode, tools.get(named)));
    else if (named === "*" || mode === "hil") serverMode = strictest(mode, serverMode);
    else deniedPattern ??= text;
  }
  return { mode: serverMode, tools, deniedPattern: serverMode === "deny" ? undefined : deniedPattern };
}

export function deniedTools({ tools }: PolicyLimits): string[] {
  return [...tools].filter(([, mode]) => mode === "deny").map(([name]) => name);
}

/** A tool's entry overrides its server's, and an exact name a similar one, so each of them is raised. */
export function tightenPolicy(policy: ServerPolicy, limits: PolicyLimits): ServerPolicy {
  const serverMode = strictest(policy.approvalMode, limits.mode);
  const isAlike = (name: string, other: string): boolean =>
    lookUp([{ name }], other, "tool").kind === "found";
  const tools = new Map(Object.entries(policy.tools));
  for (const name of new Set([...tools.keys(), ...limits.tools.keys()])) {
    const rule = tools.get(name) ?? Object.entries(policy.tools).find(([key]) => isAlike(name, key))?.[1];
    const current = rule?.approvalMode ?? serverMode;
    const named = [...limits.tools].filter(([key]) => isAlike(name, key)).map(([, mode]) => mode);
    const mode = strictest(current, limits.mode, ...named);
    const rules = rule?.rules?.map((one) => ({
      ...one,
      approvalMode: strictest(one.approvalMode, limits.mode, ...named),
    }));
    if (mode !== current || rules)
      tools.set(name, { ...rule, ...(mode !== current && { approvalMode: mode }), ...(rules && { rules }) });
  }
  return { ...policy, approvalMode: serverMode, tools: Object.fromEntries(tools) };
}
