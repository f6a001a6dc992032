import type { ServerPolicy } from "@reprise/contracts";
import type { ReactNode } from "react";
import { hasCode } from "../../api/http.ts";
import { Button } from "../../ui/controls/button.tsx";
import { FormDialog } from "../../ui/dialogs/form-dialog.tsx";
import { formatCount } from "../../ui/text/format.ts";
import { MODES } from "./policy-edits.ts";
import styles from "./settings.module.css";
import type { PolicyDraft } from "./use-policy-draft.ts";

export function SaveBar({ draft }: { draft: PolicyDraft }): ReactNode {
  const { policy, changedMeanwhile, saving, discard } = draft;
  // Somebody else's save has a notice of its own, with what they changed.
  const isExplained = hasCode(saving.error, "stale_version") && changedMeanwhile.length > 0;
  const refusal = isExplained ? undefined : saving.error?.message;
  return (
    <div className={styles.unsaved}>
      <p role={refusal ? "alert" : "status"}>
        <strong>Not saved.</strong> {refusal ?? "These rules are not in force yet."}
      </p>
      <Button variant="ghost" onClick={discard}>
        Discard
      </Button>
      <Button variant="primary" isBusy={saving.isPending} onClick={() => saving.mutate(policy)}>
        Save
      </Button>
    </div>
  );
}

interface ClearPolicyProps {
  readonly server: string;
  readonly own: ServerPolicy;
  readonly onClear: () => Promise<unknown>;
  readonly onClose: () => void;
}

export function ClearPolicy({ server, own, onClear, onClose }: ClearPolicyProps): ReactNode {
  const tools = Object.keys(own.tools).length;
  return (
    <FormDialog
      title={`Delete your policy for ${server}?`}
      submitLabel="Delete"
      isDangerous
      invalidates={["settings"]}
      onSubmit={onClear}
      onClose={onClose}
    >
      <p>
        It says “{MODES[own.approvalMode]}”{tools > 0 && `, with rules for ${formatCount(tools, "tool")}`}.
        Only the configuration file's policy will remain, and it may allow calls that now ask or are refused.
      </p>
    </FormDialog>
  );
}
