import { revealHidden } from "@reprise/review";
import type { ReactNode } from "react";

/** `server:tool`, with the server played down. */
export function ToolName({ id }: { id: string }): ReactNode {
  const text = revealHidden(id);
  const cut = text.indexOf(":") + 1;
  return (
    <code title={text}>
      <span className="muted">{text.slice(0, cut)}</span>
      {text.slice(cut)}
    </code>
  );
}
