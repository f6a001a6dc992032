import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { get } from "./http.ts";

/** The reply to a GET. Its key is `[area, target]`, so a change can invalidate a whole area. */
export function useGet<Reply>(area: string, target: string, everyMs?: number): UseQueryResult<Reply> {
  return useQuery({
    queryKey: [area, target],
    queryFn: ({ signal }) => get<Reply>(target, { signal }),
    refetchInterval: everyMs,
  });
}
