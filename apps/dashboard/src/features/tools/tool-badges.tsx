import type { CatalogueTool, Effect } from "@reprise/contracts";
import { Ban, Check, Hand, Split } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "../../ui/feedback/badge.tsx";

const VERDICTS = {
  allow: { tone: "success", icon: Check, children: "Allowed" },
  ask: { tone: "warning", icon: Hand, children: "Asks first" },
  conditional: { tone: "warning", icon: Split, children: "By its arguments" },
  deny: { tone: "danger", icon: Ban, children: "Denied" },
} as const;

const EFFECTS = { read: "Read", idempotent: "Idempotent write", write: "Write" };

export function VerdictBadge({
  verdict,
  conditional,
}: Pick<CatalogueTool, "verdict" | "conditional">): ReactNode {
  return <Badge {...VERDICTS[conditional ? "conditional" : verdict]} />;
}

export function EffectBadge({ effect }: { effect: Effect }): ReactNode {
  return <Badge tone={effect === "read" ? "neutral" : "violet"}>{EFFECTS[effect]}</Badge>;
}
