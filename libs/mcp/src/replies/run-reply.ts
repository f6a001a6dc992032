import type { CallToolResult } from "@modelcontextprotocol/server";
import { changesSummary, type RunView } from "@reprise/contracts";
import type { Json } from "@reprise/util/json";
import { jsonLengthUpTo } from "@reprise/util/slicing";
import type { McpSettings } from "../session/session.ts";
import { adviceFor, controlCall, excerptOf } from "./advice.ts";
import { fittingPreview, fittingStart, jsonReply, sizeOf } from "./fit.ts";
import { liftLinks } from "./links.ts";
import { liftMedia } from "./media.ts";

/** What names the run and says what to do is never cut. */
const KEPT_FIELDS = new Set([
  "id",
  "status",
  "endsAs",
  "changed",
  "next",
  "createdAt",
  "endedAt",
  "paused",
  "planVersion",
]);
/** The shares of a reply that one preview, and what stands in for one cut field, may take. */
const PREVIEW_SHARE = 0.25;
const PLACEHOLDER_SHARE = 0.15;
/** What the blocks of a result's links may add to a reply. */
const LINKS_SHARE = 0.25;
const CUT_ENTRY_CHARS = 80;
const DECISION_PLACEHOLDER_CHARS = 100;
const NOTE_CHARS_MAX = 500;

/** Keeps a run view's required fields valid when they are cut. */
function placeholder(view: RunView, field: string, charsMax: number): unknown {
  if (field === "logs") return [];
  if (field === "pending") {
    const first = view.pending.slice(0, Math.floor(charsMax / DECISION_PLACEHOLDER_CHARS));
    return first.map(({ id, kind, audience, expiresAt }) => ({ id, kind, audience, expiresAt }));
  }
  if (field !== "error" || !view.error) return undefined;
  const { name, message, line, column } = view.error;
  return {
    name: fittingStart(name, CUT_ENTRY_CHARS),
    message: fittingStart(message, charsMax),
    line,
    column,
  };
}

/** Cuts the largest fields until the rest fits. A cut field is absent, so no preview can be taken for the whole. */
function boundView(view: RunView & { next?: string | undefined }, charsMax: number): object {
  if (jsonLengthUpTo(view, charsMax) <= charsMax) return view;
  const paging = `Too large to show: read what is in "cut" with ${controlCall(view.id, "page", { path: "…" })}.`;
  const reuse =
    view.status === "completed"
      ? `A program gets the whole result from mcp.std.run_result({ run: "${view.id}" }).`
      : [];
  const shown: Record<string, unknown> = { ...view, next: [view.next ?? [], paging, reuse].flat().join(" ") };
  const largestFirst = Object.entries(view)
    .filter(([field, value]) => value !== undefined && !KEPT_FIELDS.has(field))
    .map(([field, value]) => ({ field, value: value as Json, chars: sizeOf(value) }))
    .sort((a, b) => b.chars - a.chars);

  const cut: typeof largestFirst = [];
  const room = (): number => charsMax - sizeOf(shown) - (cut.length + 1) * CUT_ENTRY_CHARS;
  for (const entry of largestFirst) {
    shown[entry.field] = placeholder(view, entry.field, Math.floor(charsMax * PLACEHOLDER_SHARE));
    cut.push(entry);
    if (room() > 0) break;
  }
  const previewChars = Math.floor(Math.min(charsMax * PREVIEW_SHARE, room() / cut.length));
  return {
    ...shown,
    cut: cut.map(({ field, value, chars }) => ({
      path: `/${field}`,
      chars,
      preview: fittingPreview(value, previewChars),
    })),
  };
}

interface RunReplyOptions {
  /** The program, to quote the line at which it failed. */
  readonly code?: string | undefined;
  /** What became of asking the person. */
  readonly note?: string | undefined;
}

export function runReply(
  view: RunView,
  settings: McpSettings,
  { code, note }: RunReplyOptions = {},
): CallToolResult {
  const links = liftLinks(view.result ?? null, view.links, settings.replyChars * LINKS_SHARE);
  const { rest, blocks } = liftMedia(links.rest);
  const excerpt = code !== undefined && view.error && excerptOf(code, view.error);
  const quote = excerpt ? `Line ${view.error?.line} is: ${excerpt}\n` : "";
  const advice = [
    note === undefined ? [] : fittingStart(note, NOTE_CHARS_MAX),
    adviceFor(view, settings, code),
  ].flat();
  const shown = {
    ...view,
    // The whole list would cost tokens on every write. An agent that wants it pages to /changes.
    changes: undefined,
    links: undefined,
    changed: view.changes && changesSummary(view.changes),
    ...(view.result !== undefined && { result: rest }),
    next: (quote + advice.join(" ")).trim() || undefined,
  };
  const { content, structuredContent } = jsonReply(boundView(shown, settings.replyChars));
  return {
    content: [...content, ...blocks, ...links.blocks],
    structuredContent,
    ...(view.status === "failed" && { isError: true }),
  };
}
