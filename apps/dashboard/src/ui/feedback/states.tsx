import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, LoaderCircle, Lock, type LucideIcon, SearchX, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../../api/http.ts";
import { Button } from "../controls/button.tsx";
import styles from "./states.module.css";
import type { Tone } from "./tone.ts";

interface EmptyProps {
  readonly icon: LucideIcon;
  readonly title: string;
  readonly action?: ReactNode;
  /** What to do about it. */
  readonly children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className={styles.state}>
      <span className={styles.emblem}>
        <Icon />
      </span>
      <h2>{title}</h2>
      {children && <p className="muted">{children}</p>}
      {action}
    </div>
  );
}

export function Loading({ label = "Loading" }: { label?: string }): ReactNode {
  return (
    <div role="status" className={`${styles.state} ${styles.loading}`}>
      <LoaderCircle className="spin" />
      {label}…
    </div>
  );
}

const FAILURES: Readonly<Record<string, Pick<EmptyProps, "icon" | "title">>> = {
  unreachable: { icon: Unplug, title: "Disconnected" },
  unavailable: { icon: Unplug, title: "Not available just now" },
  forbidden: { icon: Lock, title: "Your role does not allow this" },
  not_found: { icon: SearchX, title: "Not found" },
};

export function Failure({ error, onRetry }: { error: Error; onRetry?: () => void }): ReactNode {
  const known = error instanceof ApiError ? FAILURES[error.code] : undefined;
  const retry = onRetry && <Button onClick={onRetry}>Try again</Button>;
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title="This could not be loaded" {...known} action={retry}>
        {error.message}
      </Empty>
    </div>
  );
}

interface LoadedProps<Data> {
  readonly query: UseQueryResult<Data>;
  readonly children: (data: Data) => ReactNode;
}

/** Shows a query's data, or else that it is loading or why it failed. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failure error={query.error} onRetry={() => void query.refetch()} /> : <Loading />;
}

interface NoticeProps {
  readonly tone?: Tone;
  readonly icon?: LucideIcon;
  readonly children: ReactNode;
}

/** A message in the flow of a page. One with the tone `danger` is read out at once. */
export function Notice({ tone = "info", icon, children }: NoticeProps): ReactNode {
  const Icon = icon ?? (tone === "danger" || tone === "warning" ? CircleAlert : Info);
  return (
    <div role={tone === "danger" ? "alert" : "status"} className={styles.notice} data-tone={tone}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}
