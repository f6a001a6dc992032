import { type RunView, type ShownCall, statusWords } from "@reprise/contracts";
import { callStatusesOf, type RunState } from "@reprise/run";
import { sameJson } from "@reprise/util/json";
import { GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import { RunLink } from "../../features/runs/run-link.tsx";
import { listTools } from "../../features/tools/list-tools.ts";
import { Notice } from "../../ui/feedback/states.tsx";
import { useJournal } from "./state/use-journal.ts";

/** Of a call that the original has from another run, or once the original is erased, it is only known that it left. */
function fateOf({ id, tool, args }: ShownCall, original: RunState | undefined): string {
  const own = original?.calls.get(id);
  const status =
    original && own?.tool === tool && sameJson(own.args, args) && callStatusesOf(original).get(id);
  return statusWords(status || "sent");
}

function listByFate(calls: readonly ShownCall[], original: RunState | undefined): string {
  return [...Map.groupBy(calls, (call) => fateOf(call, original))]
    .map(([fate, alike]) => `${listTools(alike)} ${fate}`)
    .join("; ");
}

/** It follows the original, whose writes may still be on their way. Key it by that run. */
export function ForkNotice({ forkOf }: { forkOf: NonNullable<RunView["forkOf"]> }): ReactNode {
  const { run, decision, laterWrites, laterUndos } = forkOf;
  const original = useJournal(run).journal?.state;
  return (
    <Notice icon={GitBranch}>
      A fork of <RunLink id={run} /> at decision {decision}.{" "}
      {laterWrites.length > 0 && `The original's later writes: ${listByFate(laterWrites, original)}. `}
      {laterUndos && `Its undos: ${listByFate(laterUndos, original)}.`}
    </Notice>
  );
}
