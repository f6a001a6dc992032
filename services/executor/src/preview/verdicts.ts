// What policy says of a previewed call, whose arguments may not all be known.
import type { EventOf, PreviewedCall } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { Placeholders } from "@reprise/sandbox";
import { pathOfTool } from "@reprise/util/tool-names";
import { requestEvents, type WantedCall } from "../calls/request-events.ts";
import type { NewEvent } from "../journal/journal-writer.ts";
import type { Toolbox } from "../tools/toolbox.ts";

/** A placeholder has no type, so only the real run can check arguments that hold one. */
const UNCHECKED = { checkArguments: () => undefined };

export async function requestInPreview(
  toolbox: Toolbox,
  placeholders: Placeholders,
  state: RunState,
  wanted: WantedCall,
  stepSet: EventOf<"call.requested">["permissionSet"],
): Promise<NewEvent[]> {
  const lookup = await toolbox.resolve(state.submission.tenant, wanted.path);
  if (lookup.kind !== "found" || !placeholders.occurIn(wanted.args))
    return requestEvents(state, wanted, lookup, { toolbox, stepSet });
  // Nor can rules judge them. Without its rules, a tool that has some asks.
  const unruled = { ...lookup, found: { ...lookup.found, rules: undefined } };
  return requestEvents(state, wanted, unruled, { toolbox: UNCHECKED, stepSet });
}

export async function previewedUndo(
  toolbox: Toolbox,
  placeholders: Placeholders,
  state: RunState,
  { call, signature, tool, args, step, permissionSet }: EventOf<"undo.registered">,
): Promise<PreviewedCall> {
  const wanted = { call, signature, path: pathOfTool(tool), args, origin: "undo" } as const;
  const events = await requestInPreview(toolbox, placeholders, state, wanted, permissionSet);
  const requested = events.find((event) => event.type === "call.requested");
  const shown = placeholders.show(args);
  return {
    id: call,
    tool: requested?.tool ?? tool,
    args: shown.args,
    ...(shown.references.length > 0 && { references: shown.references }),
    effect: requested?.effect ?? "write",
    gated: requested?.verdict === "ask",
    task: step,
  };
}
