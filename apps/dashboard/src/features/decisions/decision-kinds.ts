import type { Answer, Decision } from "@reprise/contracts";
import { Flag, MessageCircleQuestion, Repeat, ShieldAlert, TriangleAlert } from "lucide-react";
import { formatCount } from "../../ui/text/format.ts";

export const DECISION_KINDS = {
  approval: { icon: ShieldAlert, tone: "warning", label: "Approval" },
  question: { icon: MessageCircleQuestion, tone: "info", label: "Question" },
  checkpoint: { icon: Flag, tone: "violet", label: "Checkpoint" },
  in_doubt: { icon: TriangleAlert, tone: "danger", label: "Write in doubt" },
  repeat: { icon: Repeat, tone: "warning", label: "Repeated write" },
} as const;

export function decisionTitle({ kind, calls = [], question = "", layer }: Decision): string {
  const tools = [...new Set(calls.map(({ tool }) => tool))].join(", ");
  switch (kind) {
    case "approval":
      return calls.length > 1 ? `Make ${formatCount(calls.length, "call")} to ${tools}?` : `Call ${tools}?`;
    case "question":
      return question;
    case "checkpoint":
      return `Go on to layer ${layer?.index ?? 0}?`;
    case "repeat":
      return `Repeat an earlier call to ${tools}?`;
    case "in_doubt":
      return `Did the call to ${tools} take effect?`;
  }
}

export const ACTION_WORDS: Readonly<Record<Answer["action"], string>> = {
  approve: "Approved",
  reject: "Rejected",
  answer: "Answered",
  retry: "Sent again",
  resolve: "Resolved",
  reuse: "Earlier result taken",
};
