import type { ConversationPage } from "@reprise/contracts";
import { useInfiniteQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { NavLink } from "react-router";
import { get, path } from "../../api/http.ts";
import { useMe } from "../../api/me.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Badge } from "../../ui/feedback/badge.tsx";
import { Loaded } from "../../ui/feedback/states.tsx";
import { RelativeTime } from "../../ui/text/time.tsx";
import styles from "./chat.module.css";

/** No stream tells of a conversation that is not open. */
const POLL_MS = 2000;

const isBeingAnswered = ({ conversations }: ConversationPage): boolean =>
  conversations.some(({ status }) => status === "running");

export function ConversationList({ onChoose }: { onChoose?: () => void }): ReactNode {
  const { data: me } = useMe();
  const listing = useInfiniteQuery({
    queryKey: ["chat", "list"],
    queryFn: ({ pageParam: cursor, signal }) =>
      get<ConversationPage>("/v1/chat", { query: { cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    refetchInterval: ({ state }) => (state.data?.pages.some(isBeingAnswered) ? POLL_MS : false),
    select: ({ pages }) => pages.flatMap(({ conversations }) => conversations),
  });
  return (
    <nav aria-label="Conversations" className={styles.conversations}>
      <Loaded query={listing}>
        {(conversations) =>
          conversations.length === 0 ? (
            <p className="muted">Your conversations will be kept here.</p>
          ) : (
            conversations.map(({ id, title, owner, ownerName, status, updatedAt }) => (
              <NavLink key={id} to={path`/chat/${id}`} onClick={onChoose}>
                <span className="truncate">{title}</span>
                {me && owner !== me.id && <span className="muted truncate">Started by {ownerName}</span>}
                <span className="muted">
                  {status === "needs_confirm" ? (
                    <Badge tone="warning">Needs a decision</Badge>
                  ) : (
                    <RelativeTime at={updatedAt} />
                  )}
                </span>
              </NavLink>
            ))
          )
        }
      </Loaded>
      {listing.hasNextPage && (
        <Button variant="ghost" isBusy={listing.isFetchingNextPage} onClick={() => listing.fetchNextPage()}>
          Show earlier ones
        </Button>
      )}
    </nav>
  );
}
