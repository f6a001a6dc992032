import type { ApprovalMode, ArgumentRule } from "@reprise/contracts";
import type { ReactNode } from "react";
import { Button } from "../../ui/controls/button.tsx";
import styles from "./argument-rules.module.css";
import { MODES } from "./policy-edits.ts";

const EXAMPLE = 'within(args.path, "/srv/drafts")';

export const modeOptions: ReactNode = Object.entries(MODES).map(([mode, label]) => (
  <option key={mode} value={mode}>
    {label}
  </option>
));

interface Props {
  readonly tool: string;
  readonly rules: readonly ArgumentRule[];
  /** Absent for someone who may only look. */
  readonly onChange: ((rules: ArgumentRule[]) => void) | undefined;
}

/** A tool's rules on arguments, in the order in which they are tried. */
export function ArgumentRules({ tool, rules, onChange }: Props): ReactNode {
  const row = (rule: ArgumentRule, index: number): ReactNode => {
    const name = `rule ${index + 1} of ${tool}`;
    const change = (part: Partial<ArgumentRule>): void => onChange?.(rules.with(index, { ...rule, ...part }));
    return (
      <li key={index}>
        <input
          aria-label={`The condition of ${name}`}
          value={rule.when}
          placeholder={EXAMPLE}
          spellCheck={false}
          readOnly={!onChange}
          onChange={({ target }) => change({ when: target.value })}
        />
        <select
          aria-label={`The mode of ${name}`}
          value={rule.approvalMode}
          disabled={!onChange}
          onChange={({ target }) => change({ approvalMode: target.value as ApprovalMode })}
        >
          {modeOptions}
        </select>
        {onChange && index > 0 && (
          <Button
            variant="ghost"
            aria-label={`Move up ${name}`}
            onClick={() => onChange(rules.toSpliced(index - 1, 2, rule, rules[index - 1]!))}
          >
            Up
          </Button>
        )}
        {onChange && (
          <Button
            variant="ghost"
            aria-label={`Remove ${name}`}
            onClick={() => onChange(rules.toSpliced(index, 1))}
          >
            Remove
          </Button>
        )}
      </li>
    );
  };
  return (
    <div className={styles.rules}>
      {rules.length > 0 && (
        <p className="muted">The first rule that holds decides, and one that errs asks.</p>
      )}
      {rules.length > 0 && <ol>{rules.map(row)}</ol>}
      {onChange && (
        <Button
          variant="ghost"
          aria-label={`Add a rule on arguments of ${tool}`}
          onClick={() => onChange([...rules, { when: "", approvalMode: "hil" }])}
        >
          Add a rule on arguments
        </Button>
      )}
    </div>
  );
}
