import type { ChatReply } from "@reprise/contracts";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { CircleStop } from "lucide-react";
import type { ReactNode } from "react";
import { path, post } from "../../api/http.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Notice } from "../../ui/feedback/states.tsx";

export function StopButton({ reply: { conversation, message, stoppedBy } }: { reply: ChatReply }): ReactNode {
  const queries = useQueryClient();
  const stopping = useMutation({
    mutationFn: () => post(path`/v1/chat/${conversation}/messages/${message}/stop`, {}),
    onSuccess: () => queries.invalidateQueries({ queryKey: ["chat"] }),
  });
  return (
    <>
      {stopping.error && <Notice tone="danger">{stopping.error.message}</Notice>}
      <div className="row">
        <Button
          icon={CircleStop}
          isBusy={stopping.isPending || stoppedBy !== undefined}
          onClick={() => stopping.mutate()}
        >
          {stoppedBy === undefined ? "Stop" : "Stopping"}
        </Button>
      </div>
    </>
  );
}
