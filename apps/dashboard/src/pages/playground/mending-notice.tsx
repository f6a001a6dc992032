import { Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { RunLink } from "../../features/runs/run-link.tsx";
import { Button } from "../../ui/controls/button.tsx";
import { Notice } from "../../ui/feedback/states.tsx";

export function MendingNotice({ run, onStop }: { run: string; onStop: () => void }): ReactNode {
  return (
    <Notice icon={Wrench}>
      <div className="row">
        <span>
          This program will continue <RunLink id={run} />. The writes that were already made are not sent
          again.
        </span>
        <Button onClick={onStop}>Start afresh</Button>
      </div>
    </Notice>
  );
}
