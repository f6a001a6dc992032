import type { AmendmentListing } from "@reprise/contracts";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { path, request } from "../../api/http.ts";
import { useGet } from "../../api/use-get.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import styles from "./settings.module.css";

const AMENDMENTS = { always_allow: "Always allowed", read_only: "Treated as a read" };

interface Entry {
  readonly tool: string;
  /** Of a rule. */
  readonly id?: string;
  readonly meaning: ReactNode;
  readonly lapsed?: boolean | undefined;
}

function entriesOf({ amendments, rules }: AmendmentListing): Entry[] {
  return [
    ...amendments.map((one) => ({ ...one, meaning: AMENDMENTS[one.amendment] })),
    ...rules.map(({ when, expiresAt, ...rest }) => ({
      ...rest,
      meaning: (
        <>
          Allowed {expiresAt && `until ${new Date(expiresAt).toLocaleTimeString()}`} when <code>{when}</code>
        </>
      ),
    })),
  ];
}

export function Remembered(): ReactNode {
  const { data } = useGet<AmendmentListing>("settings", "/v1/policy/amendments");
  const queries = useQueryClient();
  const forgetting = useMutation({
    mutationFn: ({ tool, id }: Entry) =>
      request(
        "DELETE",
        id
          ? path`/v1/policy/amendments/${tool}?rule=${id}`
          : path`/v1/policy/amendments/${tool}?keepRules=true`,
      ),
    onSettled: () => queries.invalidateQueries({ queryKey: ["settings"] }),
  });
  const entries = data ? entriesOf(data) : [];
  if (entries.length === 0) return null;
  return (
    <Card title="Remembered from approvals" isFlush>
      {forgetting.error && <Notice tone="danger">{forgetting.error.message}</Notice>}
      <ul className={styles.list}>
        {entries.map((entry) => (
          <li key={`${entry.tool} ${entry.id}`} className={styles.server}>
            <p>
              <code>{entry.tool}</code>{" "}
              <span className="muted">
                · {entry.meaning}
                {entry.lapsed && ", but not in force for the tool as it is now"}
              </span>
            </p>
            <Button
              aria-label={entry.id ? `Forget rule ${entry.id} of ${entry.tool}` : `Forget ${entry.tool}`}
              disabled={forgetting.isPending}
              onClick={() => forgetting.mutate(entry)}
            >
              Forget
            </Button>
          </li>
        ))}
      </ul>
    </Card>
  );
}
