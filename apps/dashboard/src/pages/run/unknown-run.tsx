import type { RunPage } from "@reprise/contracts";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Navigate } from "react-router";
import { get, path } from "../../api/http.ts";
import { Failure, Loading } from "../../ui/feedback/states.tsx";

/** The newest page that has any. Two tell that the start is not enough. */
async function runsStartingWith(id: string, signal: AbortSignal): Promise<RunPage["runs"]> {
  let cursor: string | undefined;
  for (;;) {
    const { runs, next } = await get<RunPage>("/v1/runs", { query: { id, cursor, limit: 2 }, signal });
    if (runs.length > 0 || next === undefined) return runs;
    cursor = next;
  }
}

/** Pages show only the start of an id, so that is what people put in the address. */
export function UnknownRun({ run, error }: { run: string; error: Error }): ReactNode {
  const { data: [first, second] = [], isPending } = useQuery({
    queryKey: ["runs starting with", run],
    queryFn: ({ signal }) => runsStartingWith(run, signal),
  });
  if (isPending) return <Loading />;
  if (!first || first.id === run) return <Failure error={error} />;
  return <Navigate replace to={second ? path`/runs?search=${run}` : path`/runs/${first.id}`} />;
}
