import type { RunStatus } from "@reprise/contracts";
import type { ReactNode } from "react";
import { Badge } from "../../ui/feedback/badge.tsx";
import { PROGRESS } from "../plan/progress-icon.tsx";

const APPEARANCES = {
  running: PROGRESS.running,
  waiting: PROGRESS.waiting,
  completed: { ...PROGRESS.done, label: "Completed" },
  failed: PROGRESS.failed,
  aborted: { ...PROGRESS.stopped, label: "Aborted" },
} as const;

export function StatusBadge({ status }: { status: RunStatus }): ReactNode {
  const { tone, icon, label } = APPEARANCES[status];
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}
