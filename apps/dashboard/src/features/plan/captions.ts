// The words on the card of one node.
import type { LogicalNode } from "@reprise/contracts";
import { revealHidden } from "@reprise/review";
import { appearanceOfNode } from "./appearance.ts";

interface Caption {
  readonly title: string;
  readonly note: string;
}

/** A tool's server goes beneath its name, since the two together seldom fit on a line. */
export function captionOf(node: LogicalNode): Caption {
  const tool = revealHidden(node.tool);
  // Only an entry of a task list has no place in a source, and its id is then its name.
  if (!node.range) return { title: node.id, note: node.kind === "operation" ? "Code" : tool };
  const cut = tool.indexOf(":");
  const origin = node.kind === "tool" ? tool.slice(0, cut) : appearanceOfNode(node).label;
  const parent = node.parentOperation?.replace(/^\w+:/, "");
  const title = tool.slice(cut + 1);
  if (parent === undefined) return { title, note: origin };
  return { title, note: node.kind === "tool" ? `${origin} in ${parent}` : `In ${parent}` };
}
