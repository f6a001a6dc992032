import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { hasCode } from "./http.ts";

export const ME = "me";

/** A session that has ended shows in any request. Asking who is signed in then brings up the sign-in page. */
export function noticeSignOut(error: unknown): void {
  if (hasCode(error, "unauthenticated")) void queryClient.invalidateQueries({ queryKey: [ME] });
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError: (error, query) => {
      if (query.queryKey[0] !== ME) noticeSignOut(error);
    },
  }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    // The gateway is often on this machine, and so within reach of a browser that is offline.
    queries: { networkMode: "always", retry: false },
    mutations: { networkMode: "always" },
  },
});
