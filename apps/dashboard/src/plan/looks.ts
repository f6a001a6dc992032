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
import type { Tone } from "../ui/tone.ts";

export interface Look {
  readonly icon: LucideIcon;
  readonly tone: Tone;
  readonly label: string;
}

const NODE_LOOKS: Readonly<Record<LogicalNode["kind"], Look>> = {
  tool: { icon: PencilLine, tone: "warning", label: "Write" },
  capability: { icon: Package, tone: "accent", label: "Capability" },
  operation: { icon: Braces, tone: "neutral", label: "Code" },
  decision: { icon: Split, tone: "neutral", label: "Branch" },
  loop: { icon: Repeat, tone: "neutral", label: "Loop" },
  question: { icon: MessageCircleQuestion, tone: "accent", label: "Question" },
};

export function lookOfNode(node: LogicalNode | undefined): Look {
  if (node?.kind === "tool" && node.effect === "read") return { icon: BookOpen, tone: "info", label: "Read" };
  if (node?.kind === "tool" && !node.effect) return { ...NODE_LOOKS.tool, label: "Call" };
  return NODE_LOOKS[node?.kind ?? "operation"];
}

export function lookOfFused({ fusionPattern, logicalTools }: PhysicalTask): Look {
  if (fusionPattern === "sequential") return { icon: Link2, tone: "violet", label: "Sequential" };
  if (fusionPattern === "fork-join") return { icon: GitFork, tone: "teal", label: "Fork-join" };
  return logicalTools.some((tool) => tool.startsWith("loop:"))
    ? NODE_LOOKS.loop
    : { icon: Group, tone: "neutral", label: "Block" };
}
