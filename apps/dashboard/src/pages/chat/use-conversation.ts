import type { ChatStatus, ConversationView } from "@reprise/contracts";
import { useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";
import { keepFollowing, useIsVisible } from "../../api/following.ts";
import { get, path } from "../../api/http.ts";
import { serverEvents } from "../../api/server-events.ts";

const isOpen = (status: ChatStatus): boolean => status !== "completed" && status !== "failed";

/** A conversation, read again at each of its events for as long as a message is being answered. */
export function useConversation(id: string): UseQueryResult<ConversationView> {
  const queries = useQueryClient();
  const query = useQuery({
    queryKey: ["chat", "conversation", id],
    queryFn: ({ signal }) => get<ConversationView>(path`/v1/chat/${id}`, { signal }),
  });
  const status = query.data?.status;
  const isFollowed = useIsVisible() && status !== undefined && isOpen(status);

  useEffect(() => {
    const queryKey = ["chat", "conversation", id];
    const leaving = new AbortController();
    const { signal } = leaving;
    const refresh = (): Promise<void> => queries.invalidateQueries({ queryKey });
    const listen = async (): Promise<"cut"> => {
      const query = { after: queries.getQueryData<ConversationView>(queryKey)?.lastEvent };
      for await (const _batch of serverEvents("GET", path`/v1/chat/${id}/events`, { query, signal }))
        await refresh();
      await refresh();
      return "cut";
    };
    // Why a stream broke is shown by the reading that follows it.
    if (isFollowed) void keepFollowing(signal, listen, refresh);
    return () => leaving.abort();
  }, [id, isFollowed, queries]);

  useEffect(() => {
    if (status) void queries.invalidateQueries({ queryKey: ["chat", "list"] });
  }, [status, queries]);
  return query;
}
