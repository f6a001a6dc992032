import { type CapabilityView, type CheckReport, problemOfCheck } from "@reprise/contracts";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Stethoscope } from "lucide-react";
import type { ReactNode } from "react";
import { path, post } from "../../../api/http.ts";
import { Button } from "../../../ui/controls/button.tsx";
import { Badge } from "../../../ui/feedback/badge.tsx";
import { Notice } from "../../../ui/feedback/states.tsx";
import { Card } from "../../../ui/layout/card.tsx";
import { RelativeTime } from "../../../ui/text/time.tsx";

const OUTCOMES = {
  passed: { tone: "success", children: "Passed" },
  broken: { tone: "danger", children: "Broken" },
  inconclusive: { tone: "neutral", children: "Could not be checked" },
} as const;

export function CapabilityHealth({ capability }: { capability: CapabilityView }): ReactNode {
  const { name, check, problem } = capability;
  const queries = useQueryClient();
  const checking = useMutation({
    mutationFn: () => post<CheckReport>(path`/v1/capabilities/${name}/check`, {}),
    onSuccess: () => queries.invalidateQueries({ queryKey: ["memory"] }),
  });
  const reason = check && problemOfCheck(check);
  const button = (
    <Button icon={Stethoscope} isBusy={checking.isPending} onClick={() => checking.mutate()}>
      Check now
    </Button>
  );
  return (
    <Card title="Health" actions={button}>
      {check ? (
        <p className="row">
          <Badge {...OUTCOMES[check.outcome]} />
          <RelativeTime at={check.at} />
        </p>
      ) : (
        <p className="muted">A check compares its code with its tools, and previews it with no write sent.</p>
      )}
      {reason && reason !== problem && <p>{reason}</p>}
      {checking.error && <Notice tone="danger">{checking.error.message}</Notice>}
    </Card>
  );
}
