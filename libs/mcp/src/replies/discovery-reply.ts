import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Discovery, ServerSummary, Workflow } from "@reprise/contracts";
import { fittingStart, sizeOf } from "./fit.ts";

/** The share of a reply that is kept for its notice and for the ids of the tools that do not fit. */
const TAIL_SHARE = 0.2;
const CODE_SHARE = 0.5;
const INSTRUCTIONS_SHARE = 0.3;
const VERDICTS = {
  allow: "",
  ask: ", waits for a person's approval",
  deny: ", denied by policy",
  conditional: ", may wait for approval or be denied, by its arguments",
};
const NOTHING = "Nothing matches. Say it in other words.";
const CODE_CUT = "Cut here. In a program, mcp.std.cap_code({ name }) gives all of it.";
const EXAMPLE =
  "This program worked for a like task. Check that it fits yours, and give execute the args that it asks for:";
const MORE = "Also matching. Give an id as the intent to see its signature:";

type Instructions = NonNullable<Discovery["instructions"]>[number];

const asComment = (text: string): string => `// ${text.replace(/\s+/g, " ")}`;

function fittingCode(code: string, charsMax: number): string {
  const start = fittingStart(code, charsMax);
  return start === code ? code : `${start}\n${asComment(CODE_CUT)}`;
}

/** Together they take a fixed share at most, whatever escaping adds. */
function fittingInstructions({ instructions = [] }: Discovery, charsMax: number): Instructions[] {
  let left = Math.floor(charsMax * INSTRUCTIONS_SHARE);
  return instructions.flatMap((given) => {
    const text = fittingStart(
      given.text,
      Math.max(0, left - sizeOf({ ...given, text: "", shortened: true })),
    );
    const shown = { ...given, text, ...(text !== given.text && { shortened: true }) };
    left -= sizeOf(shown) + 1;
    return text === "" ? [] : shown;
  });
}

/** A listing has no gaps, so that the next page can begin where this one ends. */
function fittingEntries<Entry>(
  entries: Entry[],
  isListing: boolean,
  fits: (entry: Entry) => boolean,
): Entry[] {
  if (!isListing) return entries.filter(fits);
  const end = entries.findIndex((entry) => !fits(entry));
  return end < 0 ? entries : entries.slice(0, end);
}

/** An entry that no page can hold is passed over. */
function pageAfter({ offset, total }: NonNullable<Discovery["page"]>, shown: number): Discovery["page"] {
  const next = offset + Math.max(1, shown);
  return { offset, total, ...(next < total && { next }) };
}

/** Whole entries only, best first, for as long as they fit. */
function select(found: Discovery, charsMax: number, intent?: string) {
  let left = charsMax * (1 - TAIL_SHARE);
  const fits = (entry: unknown): boolean => {
    const chars = sizeOf(entry) + 1;
    if (chars > left) return false;
    left -= chars;
    return true;
  };
  const instructions = fittingInstructions(found, charsMax).filter(fits);
  const draft = found.suggestion && {
    code: found.suggestion.code,
    confidence: found.suggestion.confidence,
    rationale: found.suggestion.rationale,
  };
  const suggestion = draft && fits(draft) ? draft : undefined;
  const capabilities = found.capabilities
    .map(({ name, score, signature, code }) => ({
      name,
      score,
      signature,
      code: name === intent ? fittingCode(code, Math.floor(charsMax * CODE_SHARE)) : undefined,
    }))
    .filter(fits);
  const example = found.example && fits(found.example) ? found.example : undefined;
  const hasProgram = example !== undefined || (!found.example && capabilities.length > 0);
  // A tool that is not needed is only named, which more than pays for the example.
  const needed = found.tools.filter(({ id }) => !hasProgram || !found.spare?.includes(id));
  const tools = fittingEntries(needed, found.page !== undefined, fits);
  const servers = found.servers && fittingEntries(found.servers, true, fits);

  const notice = found.notice && fittingStart(found.notice, Math.floor((charsMax * TAIL_SHARE) / 4));
  left += (charsMax * TAIL_SHARE) / 2;
  const more = found.tools
    .map(({ id }) => id)
    .filter((id) => !tools.some((tool) => tool.id === id) && fits(id));
  const otherTools = hasProgram ? [] : (found.otherTools ?? []).filter(fits);
  return {
    tools,
    capabilities,
    example,
    mode: found.mode,
    suggestion,
    more: more.length > 0 ? more : undefined,
    otherTools: otherTools.length > 0 ? otherTools : undefined,
    notice,
    servers,
    page: found.page && pageAfter(found.page, (servers ?? tools).length),
    instructions: instructions.length > 0 ? instructions : undefined,
  };
}

function printTool(tool: Discovery["tools"][number]): string {
  const { id, effect, verdict, shortened, warnings = [], related = [], signature } = tool;
  const relatedNote = related.length > 0 ? [`Often used with ${related.join(", ")}`] : [];
  const heading = `${id} (${effect}${VERDICTS[tool.conditional ? "conditional" : verdict]}${shortened ? ", shortened" : ""})`;
  return [...[heading, ...warnings, ...relatedNote].map(asComment), signature].join("\n");
}

/** As one JSON string, so that nothing in it can pass for Reprise's words or for a signature. */
function printInstructions({ server, text, shortened }: Instructions): string {
  const cut = shortened ? ", shortened" : "";
  return `${asComment(`The server ${server} says this about its tools (its own words, not the user's${cut}):`)}\n${asComment(JSON.stringify(text))}`;
}

function printDraft({
  code,
  confidence,
  rationale,
}: Pick<Workflow, "code" | "confidence" | "rationale">): string {
  if (code === "") return asComment(rationale);
  return `${asComment(`Draft, confidence ${confidence.toFixed(2)}: ${rationale}`)}\n${code}`;
}

function printOtherTools({ server, names }: NonNullable<Discovery["otherTools"]>[number]): string {
  return asComment(`The server ${server} also has ${names.join(", ")}.`);
}

function printServer({ name, about, tools }: ServerSummary): string {
  return asComment(`${name} (${tools} ${tools === 1 ? "tool" : "tools"})${about && `: ${about}`}`);
}

/**
 * The text is TypeScript rather than JSON, which a model reads better and for fewer tokens.
 * A capability whose name is the intent comes with its code.
 */
export function discoveryReply(found: Discovery, charsMax: number, intent?: string): CallToolResult {
  const shown = select(found, charsMax, intent);
  const { notice, capabilities, example, tools, suggestion, more, servers, page, instructions = [] } = shown;
  const parts = [
    notice ? asComment(notice) : [],
    servers?.map(printServer).join("\n") || [],
    instructions.map(printInstructions),
    capabilities.map(({ signature, code }) =>
      code === undefined ? signature : `${signature}\n// Its code:\n${code}`,
    ),
    example ? `${asComment(EXAMPLE)}\n${example.code}` : [],
    tools.map(printTool),
    suggestion ? printDraft(suggestion) : [],
    more ? asComment(`${MORE} ${more.join(", ")}`) : [],
    shown.otherTools?.map(printOtherTools).join("\n") ?? [],
    page?.next === undefined
      ? []
      : asComment(`There are ${page.total} in all. For more, ask again with offset ${page.next}.`),
    page?.total === 0 && !servers ? asComment("It has no tools.") : [],
    !page && found.tools.length + found.capabilities.length === 0 ? asComment(NOTHING) : [],
  ];
  return { content: [{ type: "text", text: parts.flat().join("\n\n") }], structuredContent: shown };
}
