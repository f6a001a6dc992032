import type { CapabilityView, RunView } from "@reprise/contracts";
import { Blocks } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useNavigate } from "react-router";
import { path, post } from "../../api/http.ts";
import { DecisionCards } from "../../features/decisions/decision-cards.tsx";
import { StatusBadge } from "../../features/runs/status-badge.tsx";
import { JsonView } from "../../ui/code/json-view.tsx";
import { Button } from "../../ui/controls/button.tsx";
import { Field } from "../../ui/controls/field.tsx";
import { type FieldText, FormDialog } from "../../ui/dialogs/form-dialog.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { formatDuration } from "../../ui/text/format.ts";
import styles from "./playground.module.css";

function SaveAsCapability({ run }: { run: RunView }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const navigate = useNavigate();
  const save = async (field: FieldText): Promise<void> => {
    const body = { run: run.id, name: field("name") || undefined, intent: field("intent") };
    const { name } = await post<CapabilityView>("/v1/capabilities", body);
    await navigate(path`/memory/capabilities/${name}`);
  };
  return (
    <>
      <Button icon={Blocks} onClick={() => setOpen(true)}>
        Save as a capability
      </Button>
      {isOpen && (
        <FormDialog
          title="Save as a capability"
          submitLabel="Save"
          invalidates={["memory"]}
          onSubmit={save}
          onClose={() => setOpen(false)}
        >
          <Field label="What it does" hint="Searches find it by this.">
            <input name="intent" required defaultValue={run.intent} />
          </Field>
          <Field label="Name" hint="Leave it empty to have one made. An existing name gets a new version.">
            <input name="name" />
          </Field>
        </FormDialog>
      )}
    </>
  );
}

export function Outcome({ run }: { run: RunView }): ReactNode {
  const { id, status, pending, error, result, logs, createdAt, endedAt } = run;
  return (
    <>
      <div className="row">
        <StatusBadge run={run} />
        {endedAt !== undefined && <span className="muted">{formatDuration(endedAt - createdAt)}</span>}
        <Link to={path`/runs/${id}`} className={styles.pushing}>
          Open the run
        </Link>
        {status === "completed" && <SaveAsCapability run={run} />}
      </div>
      <DecisionCards open={pending.map((decision) => ({ run: id, decision }))} />
      {error && (
        <Notice tone="danger">
          <strong>
            {error.name}
            {error.line !== undefined && ` at line ${error.line}`}:
          </strong>{" "}
          {error.message}
        </Notice>
      )}
      {result !== undefined && <JsonView value={result} label="Result" />}
      {logs.length > 0 && (
        <>
          <h2>Logs</h2>
          <pre className={styles.logs}>{logs.join("\n")}</pre>
        </>
      )}
    </>
  );
}
