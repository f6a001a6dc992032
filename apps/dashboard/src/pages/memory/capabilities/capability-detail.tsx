import type { CapabilityParameter, CapabilityView } from "@reprise/contracts";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { path } from "../../../api/http.ts";
import { useHasRole } from "../../../api/me.ts";
import { CodeView } from "../../../ui/code/code-view.tsx";
import { CopyButton } from "../../../ui/controls/button.tsx";
import { Badge } from "../../../ui/feedback/badge.tsx";
import { Notice } from "../../../ui/feedback/states.tsx";
import { Card, Fact, Facts } from "../../../ui/layout/card.tsx";
import { Table } from "../../../ui/layout/table.tsx";
import { formatDuration, formatPercent } from "../../../ui/text/format.ts";
import { RelativeTime } from "../../../ui/text/time.tsx";
import { CapabilityActions } from "./capability-actions.tsx";
import { CapabilityHealth } from "./capability-check.tsx";
import { TryIt } from "./try-it.tsx";
import { Versions } from "./versions.tsx";

const STATUSES = {
  active: { tone: "success", children: "Active" },
  degraded: { tone: "warning", children: "Degraded" },
  disabled: { tone: "neutral", children: "Disabled" },
} as const;

export function CapabilityStatus({ status }: Pick<CapabilityView, "status">): ReactNode {
  return <Badge {...STATUSES[status]} />;
}

function cachingOf({ cache, neverCached }: CapabilityView): string {
  if (!cache) return "No";
  return neverCached ? `Never, because ${neverCached}` : `For ${formatDuration(cache.ttlMs)}`;
}

function Parameters({ parameters }: { parameters: readonly CapabilityParameter[] }): ReactNode {
  return (
    <Card title="Parameters" isFlush>
      <Table label="Parameters">
        <thead>
          <tr>
            <th>Name</th>
            <th>Type</th>
            <th>Default</th>
          </tr>
        </thead>
        <tbody>
          {parameters.map(({ name, type, default: value, optional }) => (
            <tr key={name}>
              <td>
                <code>{name}</code>
              </td>
              <td>
                <code>{type}</code>
              </td>
              <td>
                {value === undefined ? (
                  <span className="muted">{optional ? "Optional" : "Required"}</span>
                ) : (
                  <code>{JSON.stringify(value)}</code>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </Table>
    </Card>
  );
}

export function CapabilityDetail({ capability }: { capability: CapabilityView }): ReactNode {
  const { name, version, intent, status, problem, code, tools, parameters, fromRun, statistics } = capability;
  const mayChange = useHasRole("approver");
  const badges = (
    <div className="row">
      <Badge>Version {version}</Badge>
      <CapabilityStatus status={status} />
    </div>
  );
  return (
    <div className="stack">
      <Card title={<code>{name}</code>} actions={badges}>
        <p>{intent}</p>
        {problem && <Notice tone="warning">{problem}</Notice>}
        <Facts>
          <Fact label="Runs">{statistics.runs}</Fact>
          <Fact label="Success rate">{formatPercent(statistics.successRate)}</Fact>
          <Fact label="Confidence">{formatPercent(statistics.confidence)}</Fact>
          <Fact label="Mean time">{formatDuration(statistics.meanDurationMs)}</Fact>
          <Fact label="Last used">
            {statistics.lastUsedAt ? <RelativeTime at={statistics.lastUsedAt} /> : "Never"}
          </Fact>
          <Fact label="Results cached">{cachingOf(capability)}</Fact>
          <Fact label="Learned from">
            {capability.source === "imported" ? (
              "An imported file"
            ) : (
              <Link to={path`/runs/${fromRun}`}>{fromRun.slice(0, 8)}</Link>
            )}
          </Fact>
          <Fact label="Calls">
            <code>{tools.join(", ") || "No tools"}</code>
          </Fact>
        </Facts>
        <div className="row">
          <TryIt capability={capability} />
          {mayChange && <CapabilityActions capability={capability} />}
        </div>
      </Card>
      {capability.version === capability.currentVersion && <CapabilityHealth capability={capability} />}
      <Card title="Code" actions={<CopyButton text={code} label="Copy the code" />}>
        <CodeView code={code} label={`The code of ${name}`} />
      </Card>
      {parameters.length > 0 && <Parameters parameters={parameters} />}
      <Versions name={name} />
    </div>
  );
}
