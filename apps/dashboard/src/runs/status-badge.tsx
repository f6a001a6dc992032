import type { RunStatus } from "@reprise/contracts";
import type { ReactNode } from "react";
import { PROGRESS } from "../plan/progress-icon.tsx";
import { Badge } from "../ui/badge.tsx";

const LOOKS = {
  running: PROGRESS.running,
  waiting: PROGRESS.waiting,
  completed: { ...PROGRESS.done, label: "Completed" },
  failed: PROGRESS.failed,
  aborted: { ...PROGRESS.stopped, label: "Aborted" },
} as const;

export function StatusBadge({ status }: { status: RunStatus }): ReactNode {
  const { tone, icon, label } = LOOKS[status];
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}
