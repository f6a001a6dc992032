import type { PolicyView, ServerPolicy } from "@reprise/contracts";
import { useMutation, type UseMutationResult, useQueryClient } from "@tanstack/react-query";
import { path, request } from "../../api/http.ts";
import { useKeptState } from "../../session/kept-state.ts";
import { differences, type Edits, withEdits } from "./policy-edits.ts";

const NO_ENTRY: ServerPolicy = { approvalMode: "hil", tools: {} };

const policyOf = ({ own, file }: PolicyView): ServerPolicy => own ?? file ?? NO_ENTRY;

export interface PolicyDraft {
  /** The latest policy that is known, with the edits on top. */
  readonly policy: ServerPolicy;
  readonly edits: Edits | undefined;
  /** What others have saved since the editing began. */
  readonly changedMeanwhile: readonly string[];
  /** With no policy, it removes the tenant's own. */
  readonly saving: UseMutationResult<unknown, Error, ServerPolicy | undefined>;
  edit(edits: Edits): void;
  discard(): void;
}

interface KeptEdits {
  readonly edits: Edits;
  readonly from: ServerPolicy;
}

export function useKeptEdits(server: string): ReturnType<typeof useKeptState<KeptEdits>> {
  return useKeptState(`policy ${server}`, { isUnsaved: true });
}

export function usePolicyDraft(view: PolicyView): PolicyDraft {
  const queries = useQueryClient();
  const [draft, setDraft] = useKeptEdits(view.server);
  const saved = policyOf(view);
  const reload = (): Promise<void> => queries.invalidateQueries({ queryKey: ["settings"] });
  const saving = useMutation({
    mutationFn: (body: ServerPolicy | undefined) =>
      request(body ? "PUT" : "DELETE", path`/v1/policy/servers/${view.server}`, {
        body,
        headers: { "if-match": `"${view.version}"` },
      }),
    onSuccess: () => reload().then(() => setDraft(undefined)),
    onError: reload,
  });
  return {
    policy: draft ? withEdits(saved, draft.edits) : saved,
    edits: draft?.edits,
    changedMeanwhile: draft && !saving.isPending ? differences(draft.from, saved) : [],
    saving,
    edit: (edits) => setDraft({ edits: { ...draft?.edits, ...edits }, from: draft?.from ?? saved }),
    discard() {
      setDraft(undefined);
      saving.reset();
    },
  };
}
