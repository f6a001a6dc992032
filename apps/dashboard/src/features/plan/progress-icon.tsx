import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleX,
  LoaderCircle,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Status } from "./progress.ts";

export const PROGRESS = {
  pending: { tone: "neutral", icon: CircleDashed, label: "Not started" },
  running: { tone: "info", icon: LoaderCircle, label: "Running" },
  waiting: { tone: "warning", icon: CirclePause, label: "Waiting" },
  done: { tone: "success", icon: CircleCheck, label: "Done" },
  failed: { tone: "danger", icon: CircleX, label: "Failed" },
  skipped: { tone: "neutral", icon: CircleMinus, label: "Not run" },
  stopped: { tone: "neutral", icon: Ban, label: "Stopped" },
} as const;

export function ProgressIcon({ status }: { status: Status }): ReactNode {
  const { tone, icon: Icon, label } = PROGRESS[status];
  return <Icon role="img" aria-label={label} data-tone={tone} color="var(--tone)" />;
}
