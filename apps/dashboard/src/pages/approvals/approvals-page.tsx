import type { Answer } from "@reprise/contracts";
import { CircleCheck, Inbox } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Link } from "react-router";
import { useInbox } from "../../api/activity.ts";
import { path } from "../../api/http.ts";
import type { OpenDecision } from "../../features/decisions/decision-card.tsx";
import { DecisionCards } from "../../features/decisions/decision-cards.tsx";
import { ACTION_WORDS } from "../../features/decisions/decision-kinds.ts";
import { shortcutOf } from "../../features/decisions/shortcuts.ts";
import { runName } from "../../features/runs/run-name.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Empty, Loaded, Notice } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { Page } from "../../ui/layout/page.tsx";
import { formatCount } from "../../ui/text/format.ts";
import styles from "./approvals.module.css";

const PAGE_SIZE = 25;
const SHOWN_MAX = 1000;
const STEP_OF_KEY: Readonly<Record<string, number>> = { j: 1, k: -1 };

function moveFocus(event: KeyboardEvent): void {
  const step = STEP_OF_KEY[shortcutOf(event) ?? ""];
  if (!step) return;
  const cards = [...document.querySelectorAll<HTMLElement>("main article")];
  const current = cards.findIndex((card) => card.contains(document.activeElement));
  cards[current < 0 ? 0 : current + step]?.focus();
}

const SHORTCUTS = (
  <p className={styles.shortcuts}>
    <span>
      <kbd>j</kbd> <kbd>k</kbd> move
    </span>
    <span>
      <kbd>a</kbd> approve
    </span>
    <span>
      <kbd>e</kbd> edit
    </span>
    <span>
      <kbd>g</kbd> grant
    </span>
    <span>
      <kbd>r</kbd> reject
    </span>
  </p>
);

export function ApprovalsPage(): ReactNode {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const [latest, setLatest] = useState<OpenDecision & { answer: Answer; isPaused?: boolean }>();
  const receipt = useRef<HTMLDivElement>(null);
  const inbox = useInbox({ limit });
  const total = inbox.data?.total ?? 0;
  useEffect(() => {
    document.addEventListener("keydown", moveFocus);
    return () => document.removeEventListener("keydown", moveFocus);
  }, []);
  // Not to the next decision, which one more press of the same key would approve unread.
  useEffect(() => receipt.current?.focus({ preventScroll: true }), [latest]);

  const description =
    total > 0 ? `${formatCount(total, "decision")} to make, oldest first.` : "What your runs ask of you.";
  return (
    <Page title="Approvals" width="narrow" description={description} actions={total > 0 && SHORTCUTS}>
      {latest && (
        <div ref={receipt} tabIndex={-1} className={styles.receipt}>
          <Notice tone={latest.isPaused ? "warning" : "success"} icon={CircleCheck}>
            {ACTION_WORDS[latest.answer.action]}:{" "}
            <Link to={path`/runs/${latest.run}`}>{runName(latest.run, latest.intent)}</Link>
            {latest.isPaused && ". The run is paused, so nothing is sent until it is resumed."}
          </Notice>
        </div>
      )}
      <Loaded query={inbox}>
        {({ decisions }) => (
          <>
            <DecisionCards
              open={decisions}
              isInbox
              onAnswered={(pending, view, answer) => setLatest({ ...pending, answer, isPaused: view.paused })}
            />
            {decisions.length < Math.min(total, SHOWN_MAX) && (
              <Button onClick={() => setLimit(Math.min(limit + PAGE_SIZE, SHOWN_MAX))}>Show more</Button>
            )}
            {total === 0 && (
              <Card>
                <Empty icon={Inbox} title="Nothing waits for you">
                  When a run needs an approval or has a question, it appears here at once.{" "}
                  <Link to="/settings">Settings</Link> shows which tools ask first.
                </Empty>
              </Card>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
