import type { Review } from "@reprise/review";
import type { ReactNode } from "react";
import { Notice } from "../../ui/feedback/states.tsx";
import { CallList } from "./call-list.tsx";
import { CallView } from "./call-view.tsx";
import styles from "./calls.module.css";
import { IncludeCall, type Selection } from "./include-call.tsx";

interface FollowingCallsProps {
  /** Of a decision with its preview. */
  readonly review: Review;
  readonly selection: Selection;
}

/** What the run would go on to do. Each call that can be approved ahead can be left out. */
export function FollowingCalls({ review, selection }: FollowingCallsProps): ReactNode {
  const { following, covered, unasked, caveats } = review;
  return (
    <>
      {following.length > 0 && (
        <div role="group" aria-label="Calls that follow" className="stack">
          <div>
            <h3>Calls that follow</h3>
            {covered.length > 0 && (
              <p className={styles.note}>A call that you leave out asks when it is reached.</p>
            )}
          </div>
          <CallList calls={following}>
            {(call) => (
              <CallView
                key={call.id}
                call={call}
                isNumbered
                control={covered.includes(call) && <IncludeCall call={call} {...selection} />}
              />
            )}
          </CallList>
        </div>
      )}
      {unasked.length > 0 && (
        <div role="group" aria-label="Calls that need no approval" className="stack">
          <h3>Calls that need no approval</h3>
          <CallList calls={unasked}>{(call) => <CallView key={call.id} call={call} isNumbered />}</CallList>
        </div>
      )}
      {caveats.length > 0 && <Notice tone="warning">{caveats.join(" ")}</Notice>}
    </>
  );
}
