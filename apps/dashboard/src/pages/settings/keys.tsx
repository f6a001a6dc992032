import { type IssuedKey, type KeySummary, NAME_CHARS_MAX, nameOf } from "@reprise/contracts";
import { KeyRound, Pencil, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { path, post, request } from "../../api/http.ts";
import { useHasRole, useMe } from "../../api/me.ts";
import { useGet } from "../../api/use-get.ts";
import { useKeptState } from "../../session/kept-state.ts";
import { Button, CopyButton, IconButton } from "../../ui/controls/button.tsx";
import { Field } from "../../ui/controls/field.tsx";
import { type FieldText, FormDialog } from "../../ui/dialogs/form-dialog.tsx";
import { Badge } from "../../ui/feedback/badge.tsx";
import { Empty, Loaded, Notice } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { Table } from "../../ui/layout/table.tsx";
import { RelativeTime, useNow } from "../../ui/text/time.tsx";
import styles from "./settings.module.css";

const DAY_MS = 86_400_000;
/** A later expiry is no date that a browser can show. */
const LAST_DATE = 8.64e15;
const CLOCK_MS = 60_000;

interface NewKeyProps {
  readonly target: string;
  readonly onIssued: (key: IssuedKey) => void;
  readonly onClose: () => void;
}

function NameField({ initial }: { initial?: string | undefined }): ReactNode {
  return (
    <Field label="Name" hint="Whose it is. Its runs and approvals from now on show this name.">
      <input name="name" required maxLength={NAME_CHARS_MAX} defaultValue={initial} />
    </Field>
  );
}

function NewKey({ target, onIssued, onClose }: NewKeyProps): ReactNode {
  const issue = async (field: FieldText): Promise<void> => {
    const expiresAt = field("days") === "" ? undefined : Date.now() + Number(field("days")) * DAY_MS;
    const person = field("person") || undefined;
    onIssued(await post<IssuedKey>(target, { name: field("name"), person, role: field("role"), expiresAt }));
  };
  return (
    <FormDialog
      title="New key"
      submitLabel="Create"
      invalidates={["settings"]}
      onSubmit={issue}
      onClose={onClose}
    >
      <NameField />
      <Field label="Person (optional)" hint="Keys for the same person share their sign-ins to servers.">
        <input name="person" maxLength={NAME_CHARS_MAX} />
      </Field>
      <Field label="Role">
        <select name="role">
          <option value="agent">Agent: runs programs, and cannot approve</option>
          <option value="approver">Approver: also decides for a person</option>
          <option value="admin">Admin: also manages servers, policy and keys</option>
        </select>
      </Field>
      <Field label="Expires">
        <select name="days" defaultValue={90}>
          {[7, 30, 90, 365].map((days) => (
            <option key={days} value={days}>
              In {days} days
            </option>
          ))}
          <option value="">Never</option>
        </select>
      </Field>
    </FormDialog>
  );
}

function KeyRow({ summary, target }: { summary: KeySummary; target: string }): ReactNode {
  const { id, name, person, role, createdAt, lastUsedAt, expiresAt = Infinity, revoked } = summary;
  const called = nameOf(summary);
  const isOwn = useMe().data?.id === id;
  const [action, setAction] = useState<"rename" | "revoke">();
  const dialog = { invalidates: ["settings"], onClose: () => setAction(undefined) };
  const isExpired = useNow(CLOCK_MS) >= expiresAt;
  const isValid = !revoked && !isExpired;
  const revoke = (): Promise<unknown> => request("DELETE", target + path`/${id}`);
  const rename = (field: FieldText): Promise<unknown> =>
    request("PATCH", target + path`/${id}`, { body: { name: field("name") } });
  return (
    <tr>
      <td className={styles.holder}>
        {name} {isOwn && <Badge tone="accent">You</Badge>}
        <p className="muted">
          <code>{id}</code> · {role}
          {person && ` · for ${person}`}
        </p>
      </td>
      <td data-wide>
        <RelativeTime at={createdAt} />
      </td>
      <td data-wide>
        {lastUsedAt === undefined ? (
          <span className="muted">Not seen</span>
        ) : (
          <RelativeTime at={lastUsedAt} />
        )}
      </td>
      <td data-wide>{expiresAt > LAST_DATE ? "Never" : <RelativeTime at={expiresAt} />}</td>
      <td>
        {isValid ? <Badge tone="success">Valid</Badge> : <Badge>{revoked ? "Revoked" : "Expired"}</Badge>}
      </td>
      <td>
        {isValid && (
          <div className={styles.actions}>
            <IconButton icon={Pencil} label={`Rename ${called}`} onClick={() => setAction("rename")} />
            <Button variant="danger" aria-label={`Revoke ${called}`} onClick={() => setAction("revoke")}>
              Revoke
            </Button>
          </div>
        )}
        {action === "rename" && (
          <FormDialog {...dialog} title={`Rename ${called}`} submitLabel="Save" onSubmit={rename}>
            <NameField initial={name} />
          </FormDialog>
        )}
        {action === "revoke" && (
          <FormDialog
            {...dialog}
            title={`Revoke ${called}?`}
            submitLabel="Revoke"
            isDangerous
            onSubmit={revoke}
          >
            <p>
              It stops working at once, and cannot be restored.{" "}
              {isOwn && "You are signed in with it, and will be signed out."}
            </p>
          </FormDialog>
        )}
      </td>
    </tr>
  );
}

export function Keys(): ReactNode {
  const target = path`/v1/tenants/${useMe().data?.tenant ?? ""}/keys`;
  const listing = useGet<{ keys: KeySummary[] }>("settings", target);
  const [isCreating, setCreating] = useState(false);
  const [issued, setIssued] = useKeptState<IssuedKey>("issued key");
  const create = useHasRole("admin") && (
    <Button icon={Plus} onClick={() => setCreating(true)}>
      New key
    </Button>
  );
  return (
    <>
      {issued && (
        <Notice tone="success" icon={KeyRound}>
          <strong>
            Copy the new {issued.role} key of {nameOf(issued)} now.
          </strong>{" "}
          It is not shown again.
          <div className={styles.secret}>
            <code>{issued.key}</code>
            <CopyButton text={issued.key} label="Copy the key" />
            <Button onClick={() => setIssued(undefined)}>Done</Button>
          </div>
        </Notice>
      )}
      <Card title="Keys" actions={create} isFlush>
        <Loaded query={listing}>
          {({ keys }) =>
            keys.length === 0 ? (
              <Empty icon={KeyRound} title="No keys yet">
                Give each agent and each person a key of their own, with the least role that will do.
              </Empty>
            ) : (
              <Table label="Keys">
                <thead>
                  <tr>
                    <th>Key</th>
                    <th data-wide>Created</th>
                    <th data-wide>Last used</th>
                    <th data-wide>Expires</th>
                    <th>Standing</th>
                    <th>
                      <span className="visually-hidden">Actions</span>
                    </th>
                  </tr>
                </thead>
                <tbody>
                  {keys.toReversed().map((summary) => (
                    <KeyRow key={summary.id} summary={summary} target={target} />
                  ))}
                </tbody>
              </Table>
            )
          }
        </Loaded>
      </Card>
      {isCreating && <NewKey target={target} onIssued={setIssued} onClose={() => setCreating(false)} />}
    </>
  );
}
