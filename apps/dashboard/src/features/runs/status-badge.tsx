import type { RunView } from "@reprise/contracts";
import type { ReactNode } from "react";
import { Badge } from "../../ui/feedback/badge.tsx";
import { PROGRESS } from "../plan/progress-icon.tsx";

const APPEARANCES = {
  running: PROGRESS.running,
  waiting: PROGRESS.waiting,
  paused: { ...PROGRESS.waiting, label: "Paused" },
  completed: { ...PROGRESS.done, label: "Completed" },
  failed: PROGRESS.failed,
  aborted: { ...PROGRESS.stopped, label: "Aborted" },
} as const;

export function StatusBadge({ run }: { run: Pick<RunView, "status" | "paused" | "endsAs"> }): ReactNode {
  const { status, paused, endsAs } = run;
  const { tone, icon, label } = APPEARANCES[endsAs ?? (paused ? "paused" : status)];
  return (
    <Badge tone={tone} icon={icon}>
      {label}
      {endsAs && (status === "waiting" ? ", undo waiting" : ", winding down")}
    </Badge>
  );
}
