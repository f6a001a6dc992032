import type {
  ApprovalMode,
  CatalogueServer,
  CatalogueTool,
  PolicyView,
  ServerPolicy,
} from "@reprise/contracts";
import { type ReactNode, useState } from "react";
import { hasCode } from "../../api/http.ts";
import { useHasRole } from "../../api/me.ts";
import { EffectBadge, VerdictBadge } from "../../features/tools/tool-badges.tsx";
import { Button } from "../../ui/controls/button.tsx";
import { Badge } from "../../ui/feedback/badge.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { Table } from "../../ui/layout/table.tsx";
import { formatCount } from "../../ui/text/format.ts";
import { ArgumentRules, modeOptions } from "./argument-rules.tsx";
import { ChangedTools } from "./changed-tools.tsx";
import { type Edits, MODES, NO_RULE, type ToolEdit } from "./policy-edits.ts";
import { ClearPolicy, SaveBar } from "./policy-saving.tsx";
import styles from "./settings.module.css";
import { usePolicyDraft } from "./use-policy-draft.ts";

function tallyOf(tools: readonly CatalogueTool[]): string {
  const {
    allow = [],
    ask = [],
    deny = [],
    conditional = [],
  } = Object.groupBy(tools, (tool) => (tool.conditional ? "conditional" : tool.verdict));
  const parts = Object.entries({
    allowed: allow,
    "by their arguments": conditional,
    "asking first": ask,
    denied: deny,
  })
    .filter(([, { length }]) => length > 0)
    .map(([words, { length }]) => `${length} ${words}`);
  return parts.length > 0 ? `${formatCount(tools.length, "tool")}: ${parts.join(", ")}` : "No tools";
}

interface ToolRulesProps {
  readonly server: string;
  readonly tools: readonly CatalogueTool[];
  readonly policy: ServerPolicy;
  readonly edits: Edits | undefined;
  /** Absent for someone who may only look. */
  readonly onChange: ((tool: string, edit: ToolEdit) => void) | undefined;
}

function ToolRules({ server, tools, policy, edits, onChange }: ToolRulesProps): ReactNode {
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
        {tools.map(({ id, name, description, effect, verdict, conditional }) => (
          <tr key={id}>
            <td className={styles.tool}>
              <code>{name}</code> {edits?.tools?.has(name) && <Badge tone="warning">Not saved</Badge>}
              <p className="muted truncate" data-wide title={description}>
                {description}
              </p>
              <ArgumentRules
                tool={id}
                rules={policy.tools[name]?.rules ?? []}
                onChange={onChange && ((rules) => onChange(name, { rules }))}
              />
            </td>
            <td data-wide>
              <EffectBadge effect={effect} />
            </td>
            <td>
              <VerdictBadge verdict={verdict} conditional={conditional} />
            </td>
            <td>
              <select
                aria-label={`The rule for ${id}`}
                className={styles.mode}
                data-unsaved={edits?.tools?.has(name)}
                disabled={!onChange}
                value={policy.tools[name]?.approvalMode ?? ""}
                onChange={({ target }) =>
                  onChange?.(name, { approvalMode: (target.value as ApprovalMode) || undefined })
                }
              >
                <option value="">{NO_RULE}</option>
                {modeOptions}
              </select>
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

function ChangedMeanwhile({
  changes,
  wasRefused,
}: {
  changes: readonly string[];
  wasRefused: boolean;
}): ReactNode {
  return (
    <Notice tone={wasRefused ? "danger" : "warning"}>
      <p>
        {wasRefused && "Nothing was saved. "}Someone else has changed this policy. Your edits are kept on top
        of theirs: check the result, then save.
      </p>
      <ul>
        {changes.map((change) => (
          <li key={change}>{change}</li>
        ))}
      </ul>
    </Notice>
  );
}

/** Nothing takes effect until it is saved, since an arrow key alone changes a list's choice. */
export function ServerPolicyCard({
  view,
  listed,
}: {
  view: PolicyView;
  listed: CatalogueServer | undefined;
}): ReactNode {
  const { server, file, own } = view;
  const tools = listed?.tools ?? [];
  const mayChange = useHasRole("admin");
  const draft = usePolicyDraft(view);
  const { policy, edits, changedMeanwhile, saving, edit } = draft;
  const [isOpen, setOpen] = useState(edits?.tools !== undefined);
  const [isClearing, setClearing] = useState(false);
  const editTool = (name: string, change: ToolEdit): void =>
    edit({ tools: new Map(edits?.tools).set(name, { ...edits?.tools?.get(name), ...change }) });
  const controls = (
    <>
      {!edits && own && file && mayChange && (
        <Button variant="ghost" onClick={() => setClearing(true)}>
          Use the file's alone
        </Button>
      )}
      <select
        aria-label={`The rule for ${server}`}
        className={styles.mode}
        data-unsaved={edits?.approvalMode !== undefined}
        disabled={!mayChange}
        value={policy.approvalMode}
        onChange={({ target }) => edit({ approvalMode: target.value as ApprovalMode })}
      >
        {modeOptions}
      </select>
    </>
  );
  return (
    <Card title={server} actions={controls} isFlush>
      <div className={`stack ${styles.notes}`}>
        {listed && <ChangedTools server={listed} />}
        {changedMeanwhile.length > 0 && (
          <ChangedMeanwhile changes={changedMeanwhile} wasRefused={hasCode(saving.error, "stale_version")} />
        )}
        {file && policy !== file && (
          <Notice>
            The configuration file says “{MODES[file.approvalMode]}”. Where its rules and these differ, the
            stricter holds.
          </Notice>
        )}
        {edits && !own && !file && (
          <Notice>Saving also trusts this server's word on which of its tools only read.</Notice>
        )}
      </div>
      <details
        className={styles.rules}
        open={isOpen}
        onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
      >
        <summary>{tallyOf(tools)}</summary>
        {isOpen && (
          <ToolRules
            server={server}
            tools={tools}
            policy={policy}
            edits={edits}
            onChange={mayChange ? editTool : undefined}
          />
        )}
      </details>
      {edits && <SaveBar draft={draft} />}
      {isClearing && own && (
        <ClearPolicy
          server={server}
          own={own}
          onClear={() => saving.mutateAsync(undefined)}
          onClose={() => setClearing(false)}
        />
      )}
    </Card>
  );
}
