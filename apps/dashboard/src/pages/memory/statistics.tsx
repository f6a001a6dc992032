import type {
  CacheLevel,
  CacheStatistics,
  RankerReport,
  SpeculationReport,
  TrainingStatus,
} from "@reprise/contracts";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { post } from "../../api/http.ts";
import { useGet } from "../../api/use-get.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Badge } from "../../ui/feedback/badge.tsx";
import { Meter } from "../../ui/feedback/meter.tsx";
import { Loaded, Notice } from "../../ui/feedback/states.tsx";
import { Card, Fact, Facts } from "../../ui/layout/card.tsx";
import { formatCount, formatDuration, formatPercent } from "../../ui/text/format.ts";
import { RelativeTime } from "../../ui/text/time.tsx";
import styles from "./memory.module.css";

const REFRESH_MS = 5000;
const LEVELS: readonly [CacheLevel, string][] = [
  ["reads", "Tools' results"],
  ["capabilities", "Capabilities' results"],
  ["programs", "Programs' results"],
];

interface GaugeProps {
  readonly label: string;
  /** Null while there is nothing to measure. */
  readonly share: number | null;
  readonly format?: (share: number) => string;
  readonly children?: ReactNode;
}

function Gauge({ label, share, format = formatPercent, children }: GaugeProps): ReactNode {
  return (
    <div className={styles.gauge}>
      <p>
        {label} <strong>{share === null ? "–" : format(share)}</strong>
      </p>
      <Meter share={share ?? 0} />
      {children && <p className="muted">{children}</p>}
    </div>
  );
}

function Caches(): ReactNode {
  const statistics = useGet<CacheStatistics>("memory", "/v1/cache", REFRESH_MS);
  return (
    <Card title="Caches">
      <p className="muted">Hit rates on one executor, since it started.</p>
      <Loaded query={statistics}>
        {(levels) =>
          LEVELS.map(([level, label]) => {
            const { hits, misses, entries, savedMs } = levels[level];
            return (
              <Gauge key={level} label={label} share={hits + misses > 0 ? hits / (hits + misses) : null}>
                {formatCount(hits, "hit")} · {formatCount(misses, "miss", "misses")} ·{" "}
                {formatCount(entries, "entry", "entries")} · {formatDuration(savedMs)} saved
              </Gauge>
            );
          })
        }
      </Loaded>
    </Card>
  );
}

function Speculation(): ReactNode {
  const report = useGet<SpeculationReport>("memory", "/v1/speculation", REFRESH_MS);
  return (
    <Card title="Speculation">
      <p className="muted">Reads that were fetched before a run asked for them.</p>
      <Loaded query={report}>
        {({ fetched, hits, wasted, savedMs, hitRate, pausedUntil = 0 }) => (
          <>
            <Gauge label="Hit rate" share={hitRate} />
            <Facts>
              <Fact label="Fetched">{fetched}</Fact>
              <Fact label="Used">{hits}</Fact>
              <Fact label="Wasted">{wasted}</Fact>
              <Fact label="Time saved">{formatDuration(savedMs)}</Fact>
            </Facts>
            {pausedUntil > report.dataUpdatedAt && (
              <Notice tone="warning">
                Too few were used, so it has paused. It resumes <RelativeTime at={pausedUntil} />.
              </Notice>
            )}
            {fetched === 0 && (
              <Notice>
                Give a read <code>staleOkMs</code> in the policy, and run with the option{" "}
                <code>speculation</code>.
              </Notice>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function RankerStatistics({
  report: { hasEmbeddings, traces, training },
}: {
  report: RankerReport;
}): ReactNode {
  const contest = training?.contest;
  const format = (quality: number): string => quality.toFixed(3);
  return (
    <>
      <Facts>
        <Fact label="Traces">{traces}</Fact>
        <Fact label="Last trained">{training ? `On ${formatCount(training.traces, "trace")}` : "Never"}</Fact>
        <Fact label="Embeddings">{hasEmbeddings ? "On" : "Off"}</Fact>
      </Facts>
      {contest ? (
        <>
          <Gauge label="The ranker before" share={contest.quality.live} format={format} />
          <Gauge label="The new model" share={contest.quality.challenger} format={format}>
            nDCG@5 on {formatCount(contest.heldOut, "held-out intent")}. It{" "}
            {contest.wins ? "won, and went live" : "did not win clearly, and was dropped"}.
          </Gauge>
        </>
      ) : (
        <Notice>
          {hasEmbeddings
            ? "A model is tried once there are about 150 distinct intents to judge it by."
            : "It needs an embedding model: see learning.embeddings."}
        </Notice>
      )}
    </>
  );
}

function Ranker(): ReactNode {
  const report = useGet<RankerReport>("memory", "/v1/ranker", REFRESH_MS);
  const status = useGet<TrainingStatus>("memory", "/v1/train", REFRESH_MS);
  const training = useMutation({
    mutationFn: () => post("/v1/train", {}),
    onSuccess: () => status.refetch(),
  });
  const problem = training.error?.message ?? status.data?.problem;
  const standing =
    report.data && (report.data.isLive ? <Badge tone="success">Live</Badge> : <Badge>Not in use</Badge>);
  return (
    <Card title="Trained ranker" actions={standing}>
      <p className="muted">It reorders searches only after it has beaten the plain ranking.</p>
      <Loaded query={report}>{(data) => <RankerStatistics report={data} />}</Loaded>
      {problem && <Notice tone="warning">{problem}</Notice>}
      <div>
        <Button
          isBusy={training.isPending || status.data?.status === "training"}
          onClick={() => training.mutate()}
        >
          Train now
        </Button>
      </div>
    </Card>
  );
}

export function Statistics(): ReactNode {
  return (
    <div className={styles.figures}>
      <Caches />
      <Speculation />
      <Ranker />
    </div>
  );
}
