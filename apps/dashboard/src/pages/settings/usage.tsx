import type { Usage } from "@reprise/contracts";
import type { ReactNode } from "react";
import { useGet } from "../../api/use-get.ts";
import { Meter } from "../../ui/feedback/meter.tsx";
import { Loaded } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { formatCount } from "../../ui/text/format.ts";
import styles from "./settings.module.css";

const REFRESH_MS = 10_000;
const NEARLY_FULL = 0.9;
const BYTE_UNITS = ["bytes", "KB", "MB", "GB", "TB"];

function formatBytes(bytes: number): string {
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log2(bytes || 1) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${BYTE_UNITS[power]}`;
}

interface QuotaCardProps {
  readonly title: string;
  readonly used: number;
  readonly limit: number | undefined;
  readonly format?: (amount: number) => string;
  readonly children: ReactNode;
}

function QuotaCard({ title, used, limit, format = String, children }: QuotaCardProps): ReactNode {
  return (
    <Card title={title}>
      <p className={styles.amount}>
        <strong>{format(used)}</strong>{" "}
        <span className="muted">{limit === undefined ? "with no limit" : `of ${format(limit)}`}</span>
      </p>
      {limit !== undefined && (
        <Meter share={used / limit} tone={used / limit >= NEARLY_FULL ? "danger" : "accent"} />
      )}
      <p className="muted">{children}</p>
    </Card>
  );
}

export function QuotaUsage(): ReactNode {
  const usage = useGet<Usage>("settings", "/v1/usage", REFRESH_MS);
  return (
    <Loaded query={usage}>
      {({ quotas: { concurrentRuns, storedBytes, requestsPerMinute, retentionDays }, ...used }) => (
        <div className={styles.allowances}>
          <QuotaCard title="Unfinished runs" used={used.unfinishedRuns} limit={concurrentRuns}>
            Those that wait for a decision count too.
          </QuotaCard>
          <QuotaCard title="Storage" used={used.storedBytes.total} limit={storedBytes} format={formatBytes}>
            {formatBytes(used.storedBytes.journals)} of journals and {formatBytes(used.storedBytes.history)}{" "}
            of history. Runs are kept{" "}
            {retentionDays === undefined
              ? "until they are erased"
              : `for ${formatCount(retentionDays, "day")}`}
            .
          </QuotaCard>
          {requestsPerMinute !== undefined && (
            <QuotaCard
              title="Requests a minute"
              used={requestsPerMinute - (used.requestsLeft ?? requestsPerMinute)}
              limit={requestsPerMinute}
            >
              The allowance refills steadily.
            </QuotaCard>
          )}
        </div>
      )}
    </Loaded>
  );
}
