import type { CheckedPlan, Diagnostic, Fusion, RunError, ToolListing } from "@reprise/contracts";
import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { FileWarning, Play } from "lucide-react";
import { type ReactNode, useMemo, useRef, useState } from "react";
import { hasCode, post } from "../../api/http.ts";
import { useGet } from "../../api/use-get.ts";
import { PlanGraph } from "../../features/plan/plan-graph.tsx";
import { diagnosticOfRefusal, type Draft, programOf, requestOf } from "../../features/runs/draft.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Field } from "../../ui/controls/field.tsx";
import { Tabs } from "../../ui/controls/tabs.tsx";
import { useDebounced } from "../../ui/controls/use-debounced.ts";
import { Empty, Loaded, Loading, Notice } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { Page } from "../../ui/layout/page.tsx";
import { Editor } from "./editor.tsx";
import { MendingNotice } from "./mending-notice.tsx";
import { Outcome } from "./outcome.tsx";
import styles from "./playground.module.css";
import { useDraft } from "./use-draft.ts";
import { usePlaygroundRun } from "./use-playground-run.ts";

const TYPING_PAUSE_MS = 500;
const PANES = [
  { id: "plan", label: "Plan" },
  { id: "result", label: "Result" },
] as const;

/** Planned whenever the typing pauses. `isCurrent` is false while the answer is about older text. */
function usePlan(typed: string, fusion: Fusion): { query: UseQueryResult<CheckedPlan>; isCurrent: boolean } {
  const code = useDebounced(typed, TYPING_PAUSE_MS);
  const query = useQuery({
    queryKey: ["playground", "plan", code, fusion],
    queryFn: async ({ signal }) =>
      post<CheckedPlan>("/v1/plans", { ...programOf(code), options: { fusion } }, { signal }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { query, isCurrent: code === typed && !query.isPlaceholderData };
}

/** Why the program cannot be planned, or else why its run failed and what checking it found. */
function useDiagnostics(
  { query: { data, error }, isCurrent }: ReturnType<typeof usePlan>,
  runError: RunError | undefined,
): Diagnostic[] {
  return useMemo(() => {
    const fault = isCurrent && error ? diagnosticOfRefusal(error) : runError;
    const found = isCurrent && data ? data.diagnostics : [];
    return fault ? [{ ...fault, severity: "error" }, ...found] : found;
  }, [data, error, isCurrent, runError]);
}

/** The marks in the editor say the same, but only to a pointer. */
function Findings({ query: { data, error } }: { query: UseQueryResult<CheckedPlan> }): ReactNode {
  const found = (data?.diagnostics ?? []).map(
    ({ line, task, message }) => `${task === undefined ? `Line ${line}` : `Task ${task}`}: ${message}`,
  );
  const messages = error && hasCode(error, "invalid_program") ? [error.message] : [...new Set(found)];
  if (messages.length === 0) return null;
  return (
    <div className={styles.fault}>
      <Notice tone="warning">
        {messages.map((message) => (
          <div key={message}>{message}</div>
        ))}
      </Notice>
    </div>
  );
}

function PlanPane({ query }: { query: UseQueryResult<CheckedPlan> }): ReactNode {
  if (hasCode(query.error, "invalid_program")) {
    return (
      <Empty icon={FileWarning} title="No plan yet">
        Mend the error in the program to see how it would run.
      </Empty>
    );
  }
  return <Loaded query={query}>{(plan) => <PlanGraph plan={plan} />}</Loaded>;
}

function ResultPane({
  latest: { view, error, isStarting },
}: {
  latest: ReturnType<typeof usePlaygroundRun>;
}): ReactNode {
  if (isStarting) return <Loading label="Running" />;
  if (!view && !error) {
    return (
      <Empty icon={Play} title="Not run yet">
        Press Run, or Ctrl+Enter in the editor. The tools are really called, under your policy.
      </Empty>
    );
  }
  return (
    <div className={`stack ${styles.outcome}`}>
      {error && <Notice tone="danger">{error.message}</Notice>}
      {view && <Outcome run={view} />}
    </div>
  );
}

function Inputs({
  draft,
  onChange,
}: {
  draft: Draft;
  onChange: (change: Partial<Draft>) => void;
}): ReactNode {
  return (
    <div className={styles.inputs}>
      <Field label="Arguments, as JSON">
        <textarea
          rows={2}
          spellCheck={false}
          placeholder='{ "id": 1 }'
          value={draft.args}
          onChange={({ target }) => onChange({ args: target.value })}
        />
      </Field>
      <Field label="Intent">
        <textarea
          rows={2}
          placeholder="What the run is for"
          value={draft.intent}
          onChange={({ target }) => onChange({ intent: target.value })}
        />
      </Field>
    </div>
  );
}

export function PlaygroundPage(): ReactNode {
  const [draft, changeDraft] = useDraft();
  const [fusion, setFusion] = useState<Fusion>("full");
  const [pane, setPane] = useState<"plan" | "result">("plan");
  const { data: listing } = useGet<ToolListing>("settings", "/v1/tools");
  const plan = usePlan(draft.code, fusion);
  const { mending } = draft;
  // A run is continued only once, so the next try continues this one.
  const latest = usePlaygroundRun(({ id }) => mending && changeDraft({ mending: { ...mending, run: id } }));
  const bench = useRef<HTMLDivElement>(null);
  const run = (): void => {
    if (latest.isStarting) return;
    latest.start(draft.code, () => requestOf(draft, fusion));
    setPane("result");
    // On a phone the result lies below the editor.
    bench.current?.lastElementChild?.scrollIntoView({ block: "nearest" });
  };
  const diagnostics = useDiagnostics(plan, latest.code === draft.code ? latest.view?.error : undefined);
  const controls = (
    <>
      <select
        aria-label="Fusion"
        className={styles.fusion}
        value={fusion}
        onChange={({ target }) => setFusion(target.value as Fusion)}
      >
        <option value="full">Full fusion</option>
        <option value="sequential">Chains only</option>
        <option value="none">No fusion</option>
      </select>
      <Button variant="primary" icon={Play} isBusy={latest.isStarting} onClick={run}>
        Run
      </Button>
    </>
  );
  return (
    <Page
      title="Playground"
      description="Write a program, see its plan as you type, and run it."
      width="full"
    >
      {mending && <MendingNotice run={mending.run} onStop={() => changeDraft({ mending: undefined })} />}
      <div ref={bench} className={styles.bench}>
        <Card title="Program" actions={controls} isFlush>
          <Editor
            initial={draft.code}
            diagnostics={diagnostics}
            servers={listing?.servers ?? []}
            onChange={(code) => changeDraft({ code })}
            onRun={run}
          />
          <Findings query={plan.query} />
          <Inputs draft={draft} onChange={changeDraft} />
        </Card>
        <Card isFlush>
          <Tabs label="Plan and result" choices={PANES} value={pane} onChange={setPane}>
            {pane === "plan" ? <PlanPane query={plan.query} /> : <ResultPane latest={latest} />}
          </Tabs>
        </Card>
      </div>
    </Page>
  );
}
