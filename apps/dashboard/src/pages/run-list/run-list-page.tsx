import type { RunPage, RunSummary } from "@reprise/contracts";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Activity, ChevronLeft, ChevronRight, GitBranch, SearchX } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Link, useLocation, useSearchParams } from "react-router";
import { FALLBACK_POLL_MS, RUNS } from "../../api/activity.ts";
import { get, path } from "../../api/http.ts";
import { shortId } from "../../features/runs/run-name.ts";
import { StatusBadge } from "../../features/runs/status-badge.tsx";
import { Button } from "../../ui/controls/button.tsx";
import { Segmented } from "../../ui/controls/tabs.tsx";
import { Empty, Loaded } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { Page } from "../../ui/layout/page.tsx";
import { Table } from "../../ui/layout/table.tsx";
import { formatDuration, formatNumber } from "../../ui/text/format.ts";
import { RelativeTime, useNow } from "../../ui/text/time.tsx";
import styles from "./run-list.module.css";
import { useSearchText } from "./use-search-text.ts";

const PAGE_SIZE = 25;
const SEARCH_CHARS_MAX = 200;
const FILTERS = [
  { id: "", label: "All" },
  { id: "running", label: "Running" },
  { id: "waiting", label: "Waiting" },
  { id: "completed", label: "Completed" },
  { id: "failed", label: "Failed" },
  { id: "aborted", label: "Aborted" },
];

function Row({ run }: { run: RunSummary }): ReactNode {
  const { id, status, intent, createdAt, updatedAt, writes, undone, forkOf } = run;
  const isOpen = status === "running" || status === "waiting";
  const now = useNow(isOpen ? 1000 : undefined);
  return (
    <tr className={styles.row}>
      <td>
        <StatusBadge run={run} />
      </td>
      <td className={styles.name}>
        <Link to={path`/runs/${id}`}>
          {forkOf && <GitBranch role="img" aria-label={`Fork of run ${shortId(forkOf)}`} />}
          {intent || <span className="muted">Run {shortId(id)}</span>}
        </Link>
      </td>
      <td data-number className={styles.writes}>
        {writes ? formatNumber(writes) : <span className="muted">0</span>}
        {undone && <span className="muted"> ({formatNumber(undone)} undone)</span>}
      </td>
      <td data-wide className="muted">
        <code>{shortId(id)}</code>
      </td>
      <td data-wide data-number className="muted">
        <RelativeTime at={createdAt} />
      </td>
      <td data-number>{formatDuration(Math.max(0, (isOpen ? now : updatedAt) - createdAt))}</td>
    </tr>
  );
}

function Rows({ page, isFiltered }: { page: RunPage; isFiltered: boolean }): ReactNode {
  if (page.runs.length === 0 && isFiltered) {
    return (
      <Empty icon={SearchX} title="No runs match">
        {page.next
          ? "There are none among those looked at so far. Go on with Older."
          : "Try another status or other words."}
      </Empty>
    );
  }
  if (page.runs.length === 0) {
    return (
      <Empty icon={Activity} title="No runs yet">
        Try a program in the <Link to="/playground">playground</Link>, or start one with{" "}
        <code>reprise run FILE</code>. Your agent's runs appear here too.
      </Empty>
    );
  }
  return (
    <Table label="Runs">
      <thead>
        <tr>
          <th>Status</th>
          <th>Intent</th>
          <th data-number>Writes</th>
          <th data-wide>Id</th>
          <th data-wide data-number>
            Started
          </th>
          <th data-number>Duration</th>
        </tr>
      </thead>
      <tbody>
        {page.runs.map((run) => (
          <Row key={run.id} run={run} />
        ))}
      </tbody>
    </Table>
  );
}

export function RunListPage(): ReactNode {
  const [params, setParams] = useSearchParams();
  const [search, setSearch] = useSearchText(params.get("search") ?? "");
  const status = params.get("status") ?? "";
  const cursor = params.get("cursor") ?? "";
  // A cursor leads only to older runs, so the way back is kept with the history entry.
  const trail = (useLocation().state as string[] | null) ?? [];
  const go = (to: { status?: string; search?: string; cursor?: string }, state: string[] = []): void =>
    setParams(
      Object.entries({ status, search, ...to }).filter(([, value]) => value),
      { state, replace: to.search !== undefined },
    );

  const query = {
    status: status || undefined,
    cursor: cursor || undefined,
    search: search.trim() || undefined,
    limit: PAGE_SIZE,
  };
  const runs = useQuery({
    queryKey: [RUNS, query],
    queryFn: ({ signal }) => get<RunPage>("/v1/runs", { query, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: FALLBACK_POLL_MS,
  });
  const next = runs.isPlaceholderData ? undefined : runs.data?.next;
  useEffect(() => void window.scrollTo({ top: 0 }), [cursor]);

  return (
    <Page title="Runs" description="Every program that was run, newest first.">
      <div className={styles.filters}>
        <Segmented label="Status" choices={FILTERS} value={status} onChange={(id) => go({ status: id })} />
        <input
          type="search"
          aria-label="Search runs"
          placeholder="Search by intent, tool, argument or id"
          maxLength={SEARCH_CHARS_MAX}
          value={search}
          onChange={(event) => {
            setSearch(event.target.value);
            go({ search: event.target.value });
          }}
        />
      </div>
      <Card isFlush>
        <Loaded query={runs}>
          {(page) => <Rows page={page} isFiltered={Boolean(status || search || cursor)} />}
        </Loaded>
      </Card>
      {(cursor || next) && (
        <nav aria-label="Pages" className={styles.pages}>
          <Button
            icon={ChevronLeft}
            disabled={!cursor}
            onClick={() => go({ cursor: trail.at(-1) }, trail.slice(0, -1))}
          >
            Newer
          </Button>
          <Button disabled={!next} onClick={() => go({ cursor: next }, [...trail, cursor])}>
            Older <ChevronRight />
          </Button>
        </nav>
      )}
    </Page>
  );
}
