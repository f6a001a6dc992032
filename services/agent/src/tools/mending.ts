// What helps a model to mend a program that failed.
import { hasWorkToContinue, type RunView, undoWarning } from "@reprise/contracts";

/** What only the gateway can add to a failed run's view. */
export type FailureHints = Pick<RunView, "shapes" | "diagnostics">;

/** It belongs before the error, where no cut reaches it. After a write in doubt, a model may only read. */
export function howToGoOn(view: RunView): string {
  const undos = view.changes && undoWarning(view.changes);
  const canContinue = view.status === "failed" && hasWorkToContinue(view) && !view.doubtfulWrites;
  const advice = `To go on, execute the whole mended program with continues: "${view.id}", which repeats no write. `;
  return (undos ? `${undos} ` : "") + (canContinue ? advice : "");
}

export function hintLines({ shapes = [], diagnostics = [] }: FailureHints): string[] {
  return [
    ...diagnostics.map(
      ({ line, message }) => `Hint${line === undefined ? "" : ` for line ${line}`}: ${message}`,
    ),
    ...shapes.map(({ tool, type }) => `${tool} gave: ${type}`),
  ];
}
