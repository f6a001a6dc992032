import { type Change, type ChangePage, nameOf } from "@reprise/contracts";
import { useInfiniteQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import type { ReactNode } from "react";
import { get, path } from "../../api/http.ts";
import { useMe } from "../../api/me.ts";
import { JsonView } from "../../ui/code/json-view.tsx";
import { Button } from "../../ui/controls/button.tsx";
import { Empty, Loaded } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { RelativeTime } from "../../ui/text/time.tsx";
import styles from "./settings.module.css";

function ChangeRow({ change: { at, by, type, details } }: { change: Change }): ReactNode {
  const subject = [details.name, details.server, details.tool, details.id].find(
    (value) => typeof value === "string",
  );
  return (
    <li>
      <details className={styles.change}>
        <summary>
          <strong>{type.replaceAll(".", " ")}</strong> <code>{subject}</code>{" "}
          <span className="muted">
            by <span title={by.id}>{nameOf(by)}</span>, <RelativeTime at={at} />
          </span>
        </summary>
        <JsonView value={details} label="Details" />
      </details>
    </li>
  );
}

export function Changes(): ReactNode {
  const target = path`/v1/tenants/${useMe().data?.tenant ?? ""}/changes`;
  const history = useInfiniteQuery({
    queryKey: ["settings", target],
    queryFn: ({ pageParam: cursor, signal }) => get<ChangePage>(target, { query: { cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ changes }) => changes),
  });
  return (
    <>
      <Card title="Who changed what" isFlush>
        <Loaded query={history}>
          {(changes) =>
            changes.length === 0 ? (
              <Empty icon={History} title="No changes yet">
                Each change to servers, policy, keys and quotas is recorded here.
              </Empty>
            ) : (
              <ol className={styles.list}>
                {changes.map((change, index) => (
                  <ChangeRow key={changes.length - index} change={change} />
                ))}
              </ol>
            )
          }
        </Loaded>
      </Card>
      {history.hasNextPage && (
        <Button isBusy={history.isFetchingNextPage} onClick={() => history.fetchNextPage()}>
          Show earlier ones
        </Button>
      )}
    </>
  );
}
