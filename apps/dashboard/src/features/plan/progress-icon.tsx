import {
  Ban,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleX,
  LoaderCircle,
  Undo2,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Status } from "./progress.ts";

export const PROGRESS = {
  pending: { tone: "neutral", icon: CircleDashed, label: "Not started" },
  running: { tone: "info", icon: LoaderCircle, label: "Running" },
  waiting: { tone: "warning", icon: CirclePause, label: "Waiting" },
  held: { tone: "warning", icon: CirclePause, label: "Held" },
  made: { tone: "success", icon: CircleCheck, label: "Made" },
  in_doubt: { tone: "danger", icon: CircleAlert, label: "In doubt" },
  never_sent: { tone: "neutral", icon: Ban, label: "Never sent" },
  undone: { tone: "neutral", icon: Undo2, label: "Undone" },
  perhaps_undone: { tone: "warning", icon: Undo2, label: "Perhaps undone" },
  unused: { tone: "neutral", icon: CircleCheck, label: "Fetched early, not used" },
  done: { tone: "success", icon: CircleCheck, label: "Done" },
  failed: { tone: "danger", icon: CircleX, label: "Failed" },
  skipped: { tone: "neutral", icon: CircleMinus, label: "Not run" },
  stopped: { tone: "neutral", icon: Ban, label: "Stopped" },
} as const;

export function ProgressIcon({ status }: { status: Status }): ReactNode {
  const { tone, icon: Icon, label } = PROGRESS[status];
  return <Icon role="img" aria-label={label} data-tone={tone} color="var(--tone)" />;
}
