import { type ReactNode, useState } from "react";
import { Button } from "../../ui/controls/button.tsx";
import { formatCount } from "../../ui/text/format.ts";

export const CALLS_AT_FIRST = 20;
const CALLS_PER_STEP = 100;

interface CallListProps<Call> {
  readonly calls: readonly Call[];
  readonly children: (call: Call, index: number) => ReactNode;
}

/** Draws the first calls, and says how many it has left out. */
export function CallList<Call>({ calls, children }: CallListProps<Call>): ReactNode {
  const [count, setCount] = useState(CALLS_AT_FIRST);
  const hidden = calls.length - count;
  return (
    <>
      {calls.slice(0, count).map(children)}
      {hidden > 0 && (
        <Button onClick={() => setCount(count + CALLS_PER_STEP)}>
          Show {hidden > CALLS_PER_STEP && `${CALLS_PER_STEP} of `}
          {formatCount(hidden, "more call")}
        </Button>
      )}
    </>
  );
}
