import type { CheckedPlan, Diagnostic, Fusion, RunError } from "@reprise/contracts";
import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useMemo } from "react";
import { ApiError, post } from "../../api/http.ts";
import { isTaskList, programOf } from "../../features/runs/draft.ts";
import { useDebounced } from "../../ui/controls/use-debounced.ts";
import { faultsOfTaskList, placeInTaskList } from "./task-list-faults.ts";

const TYPING_PAUSE_MS = 500;
const PROGRAM_REFUSALS = ["invalid_program", "invalid_request", "too_large"];

/** A program that is at fault has no plan. */
export interface Planning {
  readonly plan?: CheckedPlan;
  readonly diagnostics: readonly Diagnostic[];
}

const placed = (code: string, diagnostics: readonly Diagnostic[]): readonly Diagnostic[] =>
  isTaskList(code) ? placeInTaskList(code, diagnostics) : diagnostics;

async function planningOf(code: string, fusion: Fusion, signal: AbortSignal): Promise<Planning> {
  const faults = isTaskList(code) ? faultsOfTaskList(code) : [];
  if (faults.length > 0) return { diagnostics: faults };
  try {
    const plan = await post<CheckedPlan>(
      "/v1/plans",
      { ...programOf(code), options: { fusion } },
      { signal },
    );
    return { plan, diagnostics: placed(code, plan.diagnostics) };
  } catch (error) {
    if (!(error instanceof ApiError) || !PROGRAM_REFUSALS.includes(error.code)) throw error;
    const fault = error.programError ?? { message: error.message };
    return { diagnostics: placed(code, [{ ...fault, severity: "error" }]) };
  }
}

/** Plans whenever the typing pauses. `marks` are about the text as it is now, and include why its run failed. */
export function usePlan(
  typed: string,
  fusion: Fusion,
  runError: RunError | undefined,
): { query: UseQueryResult<Planning>; marks: readonly Diagnostic[] } {
  const code = useDebounced(typed, TYPING_PAUSE_MS);
  const query = useQuery({
    queryKey: ["playground", "plan", code, fusion],
    queryFn: ({ signal }) => planningOf(code, fusion, signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const current = code === typed && !query.isPlaceholderData ? query.data : undefined;
  const marks = useMemo(() => {
    if (current && !current.plan) return current.diagnostics;
    const failure = runError ? placed(typed, [{ ...runError, severity: "error" }]) : [];
    return [...failure, ...(current?.diagnostics ?? [])];
  }, [current, runError, typed]);
  return { query, marks };
}
