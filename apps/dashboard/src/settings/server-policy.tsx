import type { ApprovalMode, CatalogueTool, PolicyView, ServerPolicy } from "@reprise/contracts";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { path, request } from "../api/http.ts";
import { useHasRole } from "../api/me.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { formatCount } from "../ui/format.ts";
import { Notice } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { EffectBadge, VerdictBadge } from "../ui/tool-badges.tsx";
import styles from "./settings.module.css";

const MODES: Readonly<Record<ApprovalMode, string>> = {
  auto: "Never ask",
  writes: "Ask for writes",
  hil: "Always ask",
  deny: "Refuse",
};
const NO_ENTRY: ServerPolicy = { approvalMode: "hil", tools: {} };

const modeOptions = Object.entries(MODES).map(([mode, label]) => (
  <option key={mode} value={mode}>
    {label}
  </option>
));

function withToolMode(
  policy: ServerPolicy,
  name: string,
  approvalMode: ApprovalMode | undefined,
): ServerPolicy {
  return { ...policy, tools: { ...policy.tools, [name]: { ...policy.tools[name], approvalMode } } };
}

function tallyOf(tools: readonly CatalogueTool[]): string {
  const { allow = [], ask = [], deny = [] } = Object.groupBy(tools, ({ verdict }) => verdict);
  const parts = Object.entries({ allowed: allow, "on approval": ask, denied: deny })
    .filter(([, { length }]) => length > 0)
    .map(([words, { length }]) => `${length} ${words}`);
  return parts.length > 0 ? `${formatCount(tools.length, "tool")}: ${parts.join(", ")}` : "No tools";
}

interface ToolRulesProps {
  readonly server: string;
  readonly tools: readonly CatalogueTool[];
  readonly policy: ServerPolicy;
  /** Absent for someone who may only look. */
  readonly onChange: ((policy: ServerPolicy) => void) | undefined;
}

function ToolRules({ server, tools, policy, onChange }: ToolRulesProps): ReactNode {
  return (
    <Table label={`The tools of ${server}`}>
      <thead>
        <tr>
          <th>Tool</th>
          <th data-wide>Effect</th>
          <th>In force</th>
          <th>Rule</th>
        </tr>
      </thead>
      <tbody>
        {tools.map(({ id, name, description, effect, verdict }) => (
          <tr key={id}>
            <td className={styles.tool}>
              <code>{name}</code>
              <p className="muted truncate" data-wide title={description}>
                {description}
              </p>
            </td>
            <td data-wide>
              <EffectBadge effect={effect} />
            </td>
            <td>
              <VerdictBadge verdict={verdict} />
            </td>
            <td>
              <select
                aria-label={`The rule for ${id}`}
                className={styles.mode}
                disabled={!onChange}
                value={policy.tools[name]?.approvalMode ?? ""}
                onChange={({ target }) =>
                  onChange?.(withToolMode(policy, name, (target.value as ApprovalMode) || undefined))
                }
              >
                <option value="">As the server</option>
                {modeOptions}
              </select>
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

/** Nothing takes effect until it is saved, since an arrow key alone changes a list's choice. */
export function ServerPolicyCard({
  view: { server, file, own },
  tools,
}: {
  view: PolicyView;
  tools: readonly CatalogueTool[];
}): ReactNode {
  const mayChange = useHasRole("admin");
  const queries = useQueryClient();
  const [draft, setDraft] = useState<ServerPolicy>();
  const [isOpen, setOpen] = useState(false);
  const policy = draft ?? own ?? file ?? NO_ENTRY;
  const saving = useMutation({
    mutationFn: (body: ServerPolicy | undefined) =>
      request(body ? "PUT" : "DELETE", path`/v1/policy/servers/${server}`, { body }),
    onSuccess: () => queries.invalidateQueries({ queryKey: ["settings"] }).then(() => setDraft(undefined)),
  });
  const controls = (
    <>
      {draft && (
        <Button variant="ghost" onClick={() => setDraft(undefined)}>
          Discard
        </Button>
      )}
      {draft && (
        <Button variant="primary" isBusy={saving.isPending} onClick={() => saving.mutate(draft)}>
          Save
        </Button>
      )}
      {!draft && own && file && mayChange && (
        <Button variant="ghost" onClick={() => saving.mutate(undefined)}>
          Use the file's alone
        </Button>
      )}
      <select
        aria-label={`The rule for ${server}`}
        className={styles.mode}
        disabled={!mayChange}
        value={policy.approvalMode}
        onChange={({ target }) => setDraft({ ...policy, approvalMode: target.value as ApprovalMode })}
      >
        {modeOptions}
      </select>
    </>
  );
  return (
    <Card title={server} actions={controls} isFlush>
      <div className={`stack ${styles.notes}`}>
        {saving.error && <Notice tone="danger">{saving.error.message}</Notice>}
        {file && policy !== file && (
          <Notice>
            The configuration file says “{MODES[file.approvalMode]}”. Where its rules and these differ, the
            stricter holds.
          </Notice>
        )}
        {draft && !own && !file && (
          <Notice>Saving also trusts this server's word on which of its tools only read.</Notice>
        )}
      </div>
      <details className={styles.rules} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>{tallyOf(tools)}</summary>
        {isOpen && (
          <ToolRules
            server={server}
            tools={tools}
            policy={policy}
            onChange={mayChange ? setDraft : undefined}
          />
        )}
      </details>
    </Card>
  );
}
