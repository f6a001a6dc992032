// The reply to a call of an exposed tool: the tool's own, or else what became of the call.
import { type CallToolResult, isSpecType } from "@modelcontextprotocol/server";
import type { OwnRun, RunView } from "@reprise/contracts";
import type { Json, JsonObject } from "@reprise/util/json";
import { qualifyBlock } from "../content/addresses.ts";
import type { McpSettings } from "../session/session.ts";
import { adviceFor, askUserToDecide, remedyFor } from "./advice.ts";
import { fittingPreview, startOf } from "./fit.ts";

const RUN_META_KEY = "reprise/run";
const AGAIN =
  "call this tool again with the same arguments. That waits for this call, and does not repeat it.";
/** After this, the same call may be meant as a new one. */
const FRESH_MS = 60_000;

export interface Circumstances {
  /** What became of asking the person. */
  readonly note?: string | undefined;
  /** The call joined the run of an earlier one. */
  readonly isRepeat?: boolean;
}

const textBlock = (text: string): { type: "text"; text: string } => ({ type: "text", text });

/** Clients refuse a whole reply over one block that is not valid, and the tool has run by now. */
function contentOf(server: string, { content }: JsonObject): CallToolResult["content"] {
  return (Array.isArray(content) ? (content as Json[]) : []).map((given) => {
    const block: unknown = qualifyBlock(server, given);
    return isSpecType.ContentBlock(block) ? block : textBlock(JSON.stringify(given));
  });
}

function withoutResult(view: RunView, settings: McpSettings): string[] {
  const { id, status, error, pending, paused } = view;
  if (error) return [`${error.name}: ${error.message}`, remedyFor(error) ?? []].flat();
  // A person has given a value in place of the server's.
  if (status === "completed")
    return [`The call was settled by a person, with ${JSON.stringify(view.result)}.`];
  if (paused || pending.some(({ audience }) => audience === "agent")) return adviceFor(view, settings);
  if (pending.length === 0) return [`The call is still going, as run ${id}. For its result, ${AGAIN}`];
  return [`The call is waiting, as run ${id}. ${askUserToDecide(id, settings)} Then ${AGAIN}`];
}

/** What the agent would wrongly assume from the tool's result alone. */
function caveatsOn(
  { id, editedCalls, endedAt = Date.now() }: RunView,
  { replyChars }: McpSettings,
  isRepeat: boolean,
): string[] {
  const edited = editedCalls?.[0] && JSON.stringify(fittingPreview(editedCalls[0].args, replyChars));
  const stale = `This is the outcome of your earlier call, run ${id}. Nothing was sent again. To send it anew, call once more.`;
  return [
    edited ? `A person changed the arguments before the call was sent, to ${edited}.` : [],
    isRepeat && Date.now() - endedAt > FRESH_MS ? stale : [],
  ].flat();
}

/** Without the tool's result it is an error in text alone, since a client checks anything else against the output schema. */
export function exposedReply(
  { run, exposed }: OwnRun,
  settings: McpSettings,
  { note, isRepeat = false }: Circumstances = {},
): CallToolResult {
  const caveats = caveatsOn(run, settings, isRepeat);
  const meta = { [RUN_META_KEY]: { id: run.id, status: run.status } };
  if (!exposed?.result) {
    const text = [note ?? [], withoutResult(run, settings), caveats].flat().join(" ");
    return { content: [textBlock(startOf(text, settings.replyChars))], isError: true, _meta: meta };
  }
  const { structuredContent, isError, _meta } = exposed.result as Partial<CallToolResult>;
  const ownMeta = Object.entries(_meta ?? {}).filter(([key]) => !key.startsWith("io.modelcontextprotocol/"));
  return {
    content: [...contentOf(exposed.server, exposed.result), ...caveats.map(textBlock)],
    ...(structuredContent !== undefined && structuredContent !== null && { structuredContent }),
    ...(isError !== undefined && { isError }),
    _meta: { ...Object.fromEntries(ownMeta), ...meta },
  };
}
