import type { CapabilityChange, CapabilityView, VersionComparison } from "@reprise/contracts";
import { parseDiff } from "@reprise/review";
import { Pin, PinOff } from "lucide-react";
import { type ReactNode, useState } from "react";
import { path, request } from "../../../api/http.ts";
import { useHasRole } from "../../../api/me.ts";
import { useGet } from "../../../api/use-get.ts";
import { DiffView } from "../../../features/decisions/diff-view.tsx";
import { Button } from "../../../ui/controls/button.tsx";
import { Dialog, DialogActions } from "../../../ui/dialogs/dialog.tsx";
import { FormDialog } from "../../../ui/dialogs/form-dialog.tsx";
import { Badge } from "../../../ui/feedback/badge.tsx";
import { Loaded, Notice } from "../../../ui/feedback/states.tsx";
import { Card } from "../../../ui/layout/card.tsx";
import { Table } from "../../../ui/layout/table.tsx";
import { formatDuration, formatPercent } from "../../../ui/text/format.ts";
import { RelativeTime } from "../../../ui/text/time.tsx";

const REFRESH_MS = 10_000;
const SOURCES = { saved: "Saved", promoted: "Promoted", imported: "Imported" };

interface Action {
  readonly kind: "compare" | "use" | "pin";
  readonly version: CapabilityView;
}

/** What would change if this version took the current one's place. */
function Comparison({ version: { name, version, currentVersion } }: { version: CapabilityView }): ReactNode {
  const target = `${path`/v1/capabilities/${name}/comparison`}?from=${currentVersion}&to=${version}`;
  return (
    <Loaded query={useGet<VersionComparison>("memory", target)}>
      {({ from, to, differences, diff }) => (
        <div className="stack">
          {differences.map((each) => (
            <Notice key={each} tone="warning">
              In version {version}, {each}.
            </Notice>
          ))}
          {to.heldBack && !differences.includes(to.heldBack) && (
            <Notice tone="neutral">It was held back because {to.heldBack}.</Notice>
          )}
          {from.intent !== to.intent && <p>Its intent is: {to.intent}</p>}
          {diff === "" ? (
            <p>The code is the same.</p>
          ) : (
            <DiffView
              lines={parseDiff(diff)}
              label={`From version ${currentVersion} to version ${version}`}
            />
          )}
        </div>
      )}
    </Loaded>
  );
}

function ActionDialog({ kind, version: chosen, onClose }: Action & { onClose: () => void }): ReactNode {
  const { name, version, currentVersion, pinned } = chosen;
  if (kind === "compare") {
    return (
      <Dialog title={`From version ${currentVersion} to version ${version}`} onClose={onClose}>
        <Comparison version={chosen} />
        <DialogActions>
          <Button onClick={onClose}>Close</Button>
        </DialogActions>
      </Dialog>
    );
  }
  const body: CapabilityChange = kind === "use" ? { version } : { version, pinned: !pinned };
  const verb = kind === "use" ? switchLabel(chosen) : pinned ? "Unpin" : "Pin";
  return (
    <FormDialog
      title={`${verb}${verb === "Roll back" ? " to" : ""} version ${version} of ${name}?`}
      submitLabel={verb}
      invalidates={["memory"]}
      onSubmit={() => request("PATCH", path`/v1/capabilities/${name}`, { body })}
      onClose={onClose}
    >
      {kind === "use" ? (
        <>
          <p>New runs will call it. A run that has already called another version keeps to that one.</p>
          <Comparison version={chosen} />
        </>
      ) : (
        <p>
          {pinned
            ? "New versions can become current again."
            : "It stays current until a person chooses another."}
        </p>
      )}
    </FormDialog>
  );
}

function switchLabel({ version, currentVersion, heldBack }: CapabilityView): string {
  return version < currentVersion && heldBack === undefined ? "Roll back" : "Use";
}

function VersionRow({
  one,
  onAction,
}: {
  one: CapabilityView;
  onAction: (action: Action) => void;
}): ReactNode {
  const { version, currentVersion, pinned, heldBack, source, createdAt, statistics } = one;
  const mayChange = useHasRole("approver");
  const isCurrent = version === currentVersion;
  const act = (kind: Action["kind"]) => () => onAction({ kind, version: one });
  return (
    <tr>
      <td>
        <div className="row">
          {version}
          {isCurrent && <Badge tone="success">{pinned ? "Pinned" : "Current"}</Badge>}
          {heldBack && <Badge tone="warning">Held back</Badge>}
        </div>
        {heldBack && <p className="muted">Because {heldBack}.</p>}
      </td>
      <td>
        {source && SOURCES[source]} <RelativeTime at={createdAt} />
      </td>
      <td>{statistics.runs}</td>
      <td>{statistics.runs > 0 && formatPercent(statistics.successRate)}</td>
      <td>{statistics.successRate > 0 && formatDuration(statistics.meanDurationMs)}</td>
      <td>
        <div className="row">
          {!isCurrent && <Button onClick={act("compare")}>Compare</Button>}
          {mayChange && !isCurrent && <Button onClick={act("use")}>{switchLabel(one)}</Button>}
          {mayChange && isCurrent && (
            <Button icon={pinned ? PinOff : Pin} onClick={act("pin")}>
              {pinned ? "Unpin" : "Pin"}
            </Button>
          )}
        </div>
      </td>
    </tr>
  );
}

export function Versions({ name }: { name: string }): ReactNode {
  const target = path`/v1/capabilities/${name}/versions`;
  const listing = useGet<{ versions: CapabilityView[] }>("memory", target, REFRESH_MS);
  const [action, setAction] = useState<Action>();
  return (
    <Card title="Versions" isFlush>
      <Loaded query={listing}>
        {({ versions }) => (
          <Table label="Versions">
            <thead>
              <tr>
                <th>Version</th>
                <th>Origin</th>
                <th>Runs</th>
                <th>Success</th>
                <th>Mean time</th>
                <th>Actions</th>
              </tr>
            </thead>
            <tbody>
              {versions.toReversed().map((one) => (
                <VersionRow key={one.version} one={one} onAction={setAction} />
              ))}
            </tbody>
          </Table>
        )}
      </Loaded>
      {action && <ActionDialog {...action} onClose={() => setAction(undefined)} />}
    </Card>
  );
}
