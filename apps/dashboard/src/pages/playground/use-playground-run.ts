import type { RunRequest, RunView } from "@reprise/contracts";
import { useMutation, useQuery } from "@tanstack/react-query";
import { get, path, post } from "../../api/http.ts";
import { useKeptState } from "../../session/kept-state.ts";
import { GUARD_MS } from "../../ui/controls/input-guard.ts";

const POLL_MS = 500;

interface PlaygroundRun {
  readonly view: RunView | undefined;
  /** The text that was run. */
  readonly code: string | undefined;
  readonly error: Error | null;
  readonly isStarting: boolean;
  /** A fault in building the request is reported like a refusal. */
  readonly start: (code: string, request: () => RunRequest) => void;
}

/** The playground's latest run, followed until it ends. */
export function usePlaygroundRun(onStarted: (run: RunView) => void): PlaygroundRun {
  const [latest, keep] = useKeptState<{ run: RunView; code: string }>("playground run");
  const starting = useMutation({
    mutationFn: async ({ request }: { code: string; request: () => RunRequest }) =>
      post<RunView>("/v1/runs", request(), { query: { wait: POLL_MS } }),
    onMutate: () => keep(undefined),
    onSuccess(run, { code }) {
      keep({ run, code });
      onStarted(run);
    },
  });
  const started = latest?.run;
  const following = useQuery({
    queryKey: ["playground", "run", started?.id],
    queryFn: ({ signal }) => get<RunView>(path`/v1/runs/${started?.id ?? ""}`, { signal }),
    enabled: started !== undefined && started.endedAt === undefined,
    refetchInterval: ({ state }) => state.data?.endedAt === undefined && POLL_MS,
  });
  return {
    view: following.data ?? started,
    code: latest?.code,
    error: starting.error ?? following.error,
    isStarting: starting.isPending,
    start(code, request) {
      // The editor's shortcut does not pass through the button, which ignores a second press by itself.
      const isEcho = code === starting.variables?.code && Date.now() - starting.submittedAt < GUARD_MS;
      if (!isEcho) starting.mutate({ code, request });
    },
  };
}
