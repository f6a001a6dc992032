import type { Inbox, RunChange } from "@reprise/contracts";
import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { keepFollowing, throttled, useIsVisible } from "./following.ts";
import { get } from "./http.ts";
import { queryClient } from "./query-client.ts";
import { serverEvents } from "./server-events.ts";

export const RUNS = "runs";
export const DECISIONS = "decisions";
/** The gateway's signals are not stored, so one can be lost. */
export const FALLBACK_POLL_MS = 30_000;

const refresher = (queryKey: readonly string[], gapMs: number): (() => void) =>
  throttled(() => queryClient.invalidateQueries({ queryKey }), gapMs);
const refreshRuns = refresher([RUNS], 1000);
const refreshDecisions = refresher([DECISIONS], 400);
const refreshChats = refresher(["chat", "list"], 1000);

type Connection = "connecting" | "live" | "lost";

/** Keeps the lists of runs, decisions and chats up to date. The shell alone calls it. */
export function useActivity(): Connection {
  const [connection, setConnection] = useState<Connection>("connecting");
  const isVisible = useIsVisible();
  useEffect(() => {
    if (!isVisible) return undefined;
    const leave = new AbortController();
    const follow = async (): Promise<"cut"> => {
      for await (const batch of serverEvents("GET", "/v1/activity", { signal: leave.signal })) {
        setConnection("live");
        for (const { event, data } of batch) {
          refreshRuns();
          if (event === "ready" || (JSON.parse(data) as RunChange).decisionsChanged) {
            refreshDecisions();
            refreshChats();
          }
          if (event === "ready")
            void queryClient.refetchQueries({ predicate: ({ state }) => state.error !== null });
        }
      }
      return "cut";
    };
    void keepFollowing(leave.signal, follow, () => setConnection("lost"));
    return () => leave.abort();
  }, [isVisible]);
  return connection;
}

export function useInbox(query: { limit?: number; run?: string }): UseQueryResult<Inbox> {
  return useQuery({
    queryKey: [DECISIONS, query],
    queryFn: () => get<Inbox>("/v1/decisions", { query }),
    placeholderData: query.run === undefined ? keepPreviousData : undefined,
    refetchInterval: FALLBACK_POLL_MS,
  });
}
