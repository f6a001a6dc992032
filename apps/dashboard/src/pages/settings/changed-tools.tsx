import type { CatalogueServer, CatalogueTool, Permission } from "@reprise/contracts";
import { revealHidden } from "@reprise/review";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { path, post } from "../../api/http.ts";
import { JsonView } from "../../ui/code/json-view.tsx";
import { Button } from "../../ui/controls/button.tsx";
import { Dialog, DialogActions } from "../../ui/dialogs/dialog.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { formatCount } from "../../ui/text/format.ts";
import styles from "./settings.module.css";

const CHANGES: Readonly<Record<Permission, string>> = {
  read_hint: "It now calls itself a read. Accepting makes it one.",
  always_allow: "It has changed since it was always allowed. Accepting allows it again.",
  read_only: "It has changed since someone said that it only reads. Accepting makes it a read again.",
  saved_rules:
    "It has changed since some calls of it were allowed by a saved rule. Accepting allows them again.",
};

const changedOf = ({ tools }: CatalogueServer): CatalogueTool[] =>
  tools.filter(({ awaitingReview }) => awaitingReview);

function Definition({ tool }: { tool: CatalogueTool }): ReactNode {
  const { name, description, inputSchema, outputSchema, awaitingReview = [] } = tool;
  return (
    <section className={`stack ${styles.definition}`}>
      <h3>
        <code>{revealHidden(name)}</code>
      </h3>
      <p className="muted">{awaitingReview.map((one) => CHANGES[one]).join(" ")}</p>
      {tool.declaresWrite && (
        <Notice tone="warning">
          Its server says that it {tool.destructiveHint ? "is destructive" : "writes"}.
        </Notice>
      )}
      <p>{revealHidden(description)}</p>
      <JsonView value={{ inputSchema, outputSchema }} label={`The schemas of ${name}`} />
    </section>
  );
}

function Review({ shown, onClose }: { shown: CatalogueServer; onClose: () => void }): ReactNode {
  const { name, reviewVersion } = shown;
  const queries = useQueryClient();
  const accepting = useMutation({
    mutationFn: () => post(path`/v1/policy/servers/${name}/accept`, { reviewVersion }),
    onSuccess: onClose,
    onSettled: () => queries.invalidateQueries({ queryKey: ["settings"] }),
  });
  return (
    <Dialog title={`Changed tools of ${name}`} onClose={onClose}>
      <div className="stack">
        {changedOf(shown).map((tool) => (
          <Definition key={tool.id} tool={tool} />
        ))}
        {accepting.error && <Notice tone="danger">{accepting.error.message}</Notice>}
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button variant="primary" isBusy={accepting.isPending} onClick={() => accepting.mutate()}>
            Accept all
          </Button>
        </DialogActions>
      </div>
    </Dialog>
  );
}

/** The dialog keeps the definitions that it opened with, so that nothing changes under the reader's eyes. */
export function ChangedTools({ server }: { server: CatalogueServer }): ReactNode {
  const [shown, setShown] = useState<CatalogueServer>();
  const { length } = changedOf(server);
  return (
    <>
      {length > 0 && (
        <Notice tone="warning">
          <div className={styles.review}>
            <p>Held back until a person accepts the change: {formatCount(length, "tool")}.</p>
            <Button
              aria-label={`Review the changed tools of ${server.name}`}
              onClick={() => setShown(server)}
            >
              Review
            </Button>
          </div>
        </Notice>
      )}
      {shown && <Review shown={shown} onClose={() => setShown(undefined)} />}
    </>
  );
}
