import type { Effect, Verdict } from "@reprise/contracts";
import { Ban, Check, Hand } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "../../ui/feedback/badge.tsx";

const VERDICTS = {
  allow: { tone: "success", icon: Check, children: "Allowed" },
  ask: { tone: "warning", icon: Hand, children: "Asks first" },
  deny: { tone: "danger", icon: Ban, children: "Denied" },
} as const;

const EFFECTS = { read: "Read", idempotent: "Idempotent write", write: "Write" };

export function VerdictBadge({ verdict }: { verdict: Verdict }): ReactNode {
  return <Badge {...VERDICTS[verdict]} />;
}

export function EffectBadge({ effect }: { effect: Effect }): ReactNode {
  return <Badge tone={effect === "read" ? "neutral" : "violet"}>{EFFECTS[effect]}</Badge>;
}
