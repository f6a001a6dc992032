import type { Command } from "@reprise/contracts";
import { type RunState, statusOf } from "@reprise/run";
import { useMutation } from "@tanstack/react-query";
import { Ban, Download, GitBranch, Pause, Play, ShieldCheck, Wrench } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { path, post, send } from "../../api/http.ts";
import { draftMending } from "../../features/runs/draft.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Dialog } from "../../ui/dialogs/dialog.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { AbortDialog, ForkDialog, forkPoints, ReplayDialog } from "./run-dialogs.tsx";

/** A plain link could not carry the session's header. */
async function download(run: string): Promise<void> {
  const response = await send("GET", path`/v1/runs/${run}/export`);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: `run-${run}.jsonl` }).click();
  URL.revokeObjectURL(href);
}

function MendButton({ state }: { state: RunState }): ReactNode {
  const navigate = useNavigate();
  const draft = ["failed", "aborted"].includes(statusOf(state)) ? draftMending(state) : undefined;
  if (!draft) return null;
  return (
    <Button icon={Wrench} variant="primary" onClick={() => navigate("/playground", { state: draft })}>
      Mend
    </Button>
  );
}

export function RunActions({ state }: { state: RunState }): ReactNode {
  const { run } = state.submission;
  const [open, setOpen] = useState<"abort" | "fork" | "replay">();
  const onClose = (): void => setOpen(undefined);
  const steering = useMutation({
    mutationFn: (command: Command) => post(path`/v1/runs/${run}/commands`, command),
  });
  const exporting = useMutation({ mutationFn: download });
  const failed = [steering, exporting].find(({ error }) => error);
  const canFork = forkPoints(state).length > 0;
  return (
    <>
      {!state.outcome && (
        <>
          <Button
            icon={state.isPaused ? Play : Pause}
            isBusy={steering.isPending}
            onClick={() => steering.mutate({ type: state.isPaused ? "resume" : "pause" })}
          >
            {state.isPaused ? "Resume" : "Pause"}
          </Button>
          <Button icon={Ban} variant="danger" onClick={() => setOpen("abort")}>
            Abort
          </Button>
        </>
      )}
      <MendButton state={state} />
      <Button icon={ShieldCheck} onClick={() => setOpen("replay")}>
        Replay
      </Button>
      <Button
        icon={GitBranch}
        disabled={!canFork}
        title={canFork ? undefined : "A fork starts from a decision that has been made"}
        onClick={() => setOpen("fork")}
      >
        Fork
      </Button>
      <Button icon={Download} isBusy={exporting.isPending} onClick={() => exporting.mutate(run)}>
        Export
      </Button>
      {open === "abort" && <AbortDialog run={run} onClose={onClose} />}
      {open === "replay" && <ReplayDialog run={run} onClose={onClose} />}
      {open === "fork" && <ForkDialog state={state} onClose={onClose} />}
      {failed && (
        <Dialog title="That did not work" onClose={failed.reset}>
          <Notice tone="danger">{failed.error?.message}</Notice>
        </Dialog>
      )}
    </>
  );
}
