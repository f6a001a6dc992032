import type { AmendmentListing, PolicyListing, ToolListing } from "@reprise/contracts";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { path, request } from "../../api/http.ts";
import { useGet } from "../../api/use-get.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Empty, Loaded, Notice } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { ServerPolicyCard } from "./server-policy.tsx";
import styles from "./settings.module.css";

const AMENDMENTS = { always_allow: "Always allowed", read_only: "Treated as a read" };

function Remembered(): ReactNode {
  const { data } = useGet<AmendmentListing>("settings", "/v1/policy/amendments");
  const queries = useQueryClient();
  const forgetting = useMutation({
    mutationFn: (tool: string) => request("DELETE", path`/v1/policy/amendments/${tool}`),
    onSettled: () => queries.invalidateQueries({ queryKey: ["settings"] }),
  });
  if (!data?.amendments.length) return null;
  return (
    <Card title="Remembered from approvals" isFlush>
      {forgetting.error && <Notice tone="danger">{forgetting.error.message}</Notice>}
      <ul className={styles.list}>
        {data.amendments.map(({ tool, amendment, lapsed }) => (
          <li key={tool} className={styles.server}>
            <p>
              <code>{tool}</code>{" "}
              <span className="muted">
                · {AMENDMENTS[amendment]}
                {lapsed && ", but not in force for the tool as it is now"}
              </span>
            </p>
            <Button
              aria-label={`Forget ${tool}`}
              disabled={forgetting.isPending}
              onClick={() => forgetting.mutate(tool)}
            >
              Forget
            </Button>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Policy(): ReactNode {
  const policies = useGet<PolicyListing>("settings", "/v1/policy");
  const { data: catalogue } = useGet<ToolListing>("settings", "/v1/tools");
  return (
    <Loaded query={policies}>
      {({ servers }) => (
        <>
          <Remembered />
          {servers.map((view) => (
            <ServerPolicyCard
              key={view.server}
              view={view}
              listed={catalogue?.servers.find(({ name }) => name === view.server)}
            />
          ))}
          {servers.length === 0 && (
            <Empty icon={ShieldCheck} title="No servers to rule over">
              <Link to="/settings/servers">Add a server</Link>, then choose which of its calls need a person.
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}
