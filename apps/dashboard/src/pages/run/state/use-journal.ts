import type { RunEvent } from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { useEffect, useRef, useState } from "react";
import { isFinal, keepFollowing, throttled, useIsVisible } from "../../../api/following.ts";
import { path } from "../../../api/http.ts";
import { serverEvents } from "../../../api/server-events.ts";
import { extend, type Journal } from "./journal.ts";

/** A busy run is drawn no more often than this. */
const DRAW_GAP_MS = 120;

/** Follows a run to its end, and takes up where it was after a break. Key its component by the run. */
export function useJournal(run: string): { journal?: Journal; error?: Error } {
  const [shown, setShown] = useState<{ journal?: Journal; error?: Error }>({});
  const latest = useRef<Journal>(undefined);
  const isVisible = useIsVisible();
  useEffect(() => {
    const hasEnded = (): boolean => latest.current?.state.endedAt !== undefined;
    if (!isVisible || hasEnded()) return undefined;
    const leave = new AbortController();
    const draw = throttled(() => setShown({ journal: latest.current }), DRAW_GAP_MS);
    const follow = async (): Promise<"done" | "cut"> => {
      const options = { query: { after: (latest.current?.events.length ?? 0) - 1 }, signal: leave.signal };
      for await (const batch of serverEvents("GET", path`/v1/runs/${run}/events`, options)) {
        if (batch.length === 0 || leave.signal.aborted) continue;
        latest.current = extend(
          latest.current,
          batch.map(({ data }) => parseJson(data) as RunEvent),
        );
        draw();
      }
      return hasEnded() ? "done" : "cut";
    };
    // Over a journal that is already shown, the shell tells of a lost connection.
    void keepFollowing(leave.signal, follow, (error) => {
      if (isFinal(error) || !latest.current) setShown({ error: error as Error });
    });
    return () => leave.abort();
  }, [run, isVisible]);
  return shown;
}
