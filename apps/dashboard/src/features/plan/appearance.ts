// The names, icons and colours of the parts of a plan.
import type { LogicalNode, PhysicalTask } from "@reprise/contracts";
import {
  BookOpen,
  Braces,
  GitFork,
  Group,
  Link2,
  type LucideIcon,
  MessageCircleQuestion,
  Package,
  PencilLine,
  Repeat,
  Split,
} from "lucide-react";
import type { Tone } from "../../ui/feedback/tone.ts";

export interface Appearance {
  readonly icon: LucideIcon;
  readonly tone: Tone;
  readonly label: string;
}

const NODE_APPEARANCES: Readonly<Record<LogicalNode["kind"], Appearance>> = {
  tool: { icon: PencilLine, tone: "warning", label: "Write" },
  capability: { icon: Package, tone: "accent", label: "Capability" },
  operation: { icon: Braces, tone: "neutral", label: "Code" },
  decision: { icon: Split, tone: "neutral", label: "Branch" },
  loop: { icon: Repeat, tone: "neutral", label: "Loop" },
  question: { icon: MessageCircleQuestion, tone: "accent", label: "Question" },
};

export function appearanceOfNode(node: LogicalNode | undefined): Appearance {
  if (node?.kind === "tool" && node.effect === "read") return { icon: BookOpen, tone: "info", label: "Read" };
  if (node?.kind === "tool" && !node.effect) return { ...NODE_APPEARANCES.tool, label: "Call" };
  return NODE_APPEARANCES[node?.kind ?? "operation"];
}

export function appearanceOfFused({ fusionPattern, logicalTools }: PhysicalTask): Appearance {
  if (fusionPattern === "sequential") return { icon: Link2, tone: "violet", label: "Sequential" };
  if (fusionPattern === "fork-join") return { icon: GitFork, tone: "teal", label: "Fork-join" };
  return logicalTools.some((tool) => tool.startsWith("loop:"))
    ? NODE_APPEARANCES.loop
    : { icon: Group, tone: "neutral", label: "Block" };
}
