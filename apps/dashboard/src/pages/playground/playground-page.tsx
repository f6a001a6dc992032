import type { Fusion, Preview, ToolListing } from "@reprise/contracts";
import { useMutation, type UseMutationResult, type UseQueryResult } from "@tanstack/react-query";
import { Eye, FileWarning, Play } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { post } from "../../api/http.ts";
import { useGet } from "../../api/use-get.ts";
import { PlanGraph } from "../../features/plan/plan-graph.tsx";
import { type Draft, requestOf } from "../../features/runs/draft.ts";
import { useKeptState } from "../../session/kept-state.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Field } from "../../ui/controls/field.tsx";
import { Tabs } from "../../ui/controls/tabs.tsx";
import { Empty, Loaded, Loading, Notice } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { Page } from "../../ui/layout/page.tsx";
import { DryRun } from "./dry-run.tsx";
import { Editor } from "./editor.tsx";
import { MendingNotice } from "./mending-notice.tsx";
import { Outcome } from "./outcome.tsx";
import styles from "./playground.module.css";
import { useDraft } from "./use-draft.ts";
import { type Planning, usePlan } from "./use-plan.ts";
import { usePlaygroundRun } from "./use-playground-run.ts";

const PANES = [
  { id: "plan", label: "Plan" },
  { id: "dry", label: "Preview" },
  { id: "result", label: "Result" },
] as const;

/** The marks in the editor say the same, but only to a pointer. */
function Findings({ diagnostics = [] }: { diagnostics: Planning["diagnostics"] | undefined }): ReactNode {
  const found = diagnostics.map(({ line, message }) =>
    line === undefined ? message : `Line ${line}: ${message}`,
  );
  const messages = [...new Set(found)];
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

function PlanPane({ query }: { query: UseQueryResult<Planning> }): ReactNode {
  if (query.data && !query.data.plan) {
    return (
      <Empty icon={FileWarning} title="No plan yet">
        Mend the error in the program to see how it would run.
      </Empty>
    );
  }
  return <Loaded query={query}>{({ plan }) => plan && <PlanGraph plan={plan} />}</Loaded>;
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

function DryRunPane({ dryRun }: { dryRun: UseMutationResult<Preview, Error, void> }): ReactNode {
  if (dryRun.isPending) return <Loading label="Trying it" />;
  if (dryRun.isIdle) {
    return (
      <Empty icon={Eye} title="No dry run yet">
        Press Dry run to list the program's writes. Its reads are really made, but no write is sent.
      </Empty>
    );
  }
  return (
    <div className={`stack ${styles.outcome}`}>
      {dryRun.error ? (
        <Notice tone="danger">{dryRun.error.message}</Notice>
      ) : (
        <DryRun preview={dryRun.data} />
      )}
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

function FusionSelect({
  fusion,
  onChange,
}: {
  fusion: Fusion;
  onChange: (fusion: Fusion) => void;
}): ReactNode {
  return (
    <select
      aria-label="Fusion"
      className={styles.fusion}
      value={fusion}
      onChange={({ target }) => onChange(target.value as Fusion)}
    >
      <option value="full">Full fusion</option>
      <option value="sequential">Chains only</option>
      <option value="none">No fusion</option>
    </select>
  );
}

export function PlaygroundPage(): ReactNode {
  const [draft, changeDraft] = useDraft();
  const [fusion, setFusion] = useState<Fusion>("full");
  const [pane = "plan", setPane] = useKeptState<(typeof PANES)[number]["id"]>("playground pane");
  const { data: listing } = useGet<ToolListing>("settings", "/v1/tools");
  const { mending } = draft;
  // A run is continued only once, so the next try continues this one.
  const latest = usePlaygroundRun(({ id }) => mending && changeDraft({ mending: { ...mending, run: id } }));
  const bench = useRef<HTMLDivElement>(null);
  const dryRun = useMutation({
    mutationFn: async () => post<Preview>("/v1/previews", requestOf(draft, fusion)),
  });
  const show = (shown: typeof pane): void => {
    setPane(shown);
    // On a phone the result lies below the editor.
    bench.current?.lastElementChild?.scrollIntoView({ block: "nearest" });
  };
  const tryFirst = (): void => {
    dryRun.mutate();
    show("dry");
  };
  const run = (): void => {
    if (latest.isStarting) return;
    latest.start(draft.code, () => requestOf(draft, fusion));
    show("result");
  };
  const plan = usePlan(draft.code, fusion, latest.code === draft.code ? latest.view?.error : undefined);
  const controls = (
    <>
      <FusionSelect fusion={fusion} onChange={setFusion} />
      <div className="row">
        <Button icon={Eye} isBusy={dryRun.isPending} onClick={tryFirst}>
          Dry run
        </Button>
        <Button variant="primary" icon={Play} isBusy={latest.isStarting} onClick={run}>
          Run
        </Button>
      </div>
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
            diagnostics={plan.marks}
            servers={listing?.servers ?? []}
            onChange={(code) => changeDraft({ code })}
            onRun={run}
          />
          <Findings diagnostics={plan.query.data?.diagnostics} />
          <Inputs draft={draft} onChange={changeDraft} />
        </Card>
        <Card isFlush>
          <Tabs label="Plan and result" choices={PANES} value={pane} onChange={setPane}>
            {pane === "plan" && <PlanPane query={plan.query} />}
            {pane === "dry" && <DryRunPane dryRun={dryRun} />}
            {pane === "result" && <ResultPane latest={latest} />}
          </Tabs>
        </Card>
      </div>
    </Page>
  );
}
