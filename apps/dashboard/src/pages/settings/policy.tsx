import type { PolicyListing, ToolListing } from "@reprise/contracts";
import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { useGet } from "../../api/use-get.ts";
import { Empty, Loaded } from "../../ui/feedback/states.tsx";
import { Remembered } from "./remembered.tsx";
import { ServerPolicyCard } from "./server-policy.tsx";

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
