import type { ServerChange, ServerRequest, ServerView } from "@reprise/contracts";
import type { ReactNode } from "react";
import { hasCode, path, request } from "../../api/http.ts";
import { Field } from "../../ui/controls/field.tsx";
import { type FieldText, FormDialog } from "../../ui/dialogs/form-dialog.tsx";
import styles from "./settings.module.css";
import { useKeptEdits } from "./use-policy-draft.ts";

const UNCHANGED = "Unchanged";

export interface ServerDialogProps {
  /** As it was when the dialog opened, since the list is read again behind it. */
  readonly server: ServerView;
  readonly onClose: () => void;
}

function write(method: string, { name, version }: ServerView, body?: ServerChange): Promise<unknown> {
  return request(method, path`/v1/servers/${name}`, { body, headers: { "if-match": `"${version}"` } });
}

function SecretInput(props: { name: string; placeholder: string }): ReactNode {
  return <input {...props} type="password" autoComplete="new-password" />;
}

function NewHeader({ label, initial }: { label: string; initial: string }): ReactNode {
  return (
    <div className={styles.pair}>
      <Field label={label}>
        <input name="header" defaultValue={initial} />
      </Field>
      <Field label="Its value, if one is needed" hint="Stored encrypted, and never shown again.">
        <SecretInput name="value" placeholder={initial && "Bearer …"} />
      </Field>
    </div>
  );
}

const newHeaderOf = (field: FieldText): Record<string, string> | undefined =>
  field("value") === "" ? undefined : { [field("header")]: field("value") };

export function AddServer({ onClose }: { onClose: () => void }): ReactNode {
  const add = (field: FieldText): Promise<unknown> => {
    const body: ServerRequest = { url: field("url"), headers: newHeaderOf(field) };
    return request("PUT", path`/v1/servers/${field("name")}`, { body }).catch((error: unknown) => {
      throw hasCode(error, "version_required") ? new Error("A server has this name already.") : error;
    });
  };
  return (
    <FormDialog
      title="Add a server"
      submitLabel="Add"
      invalidates={["settings"]}
      onSubmit={add}
      onClose={onClose}
    >
      <Field
        label="Name"
        hint="Programs reach it as mcp.NAME. Every call asks first, until you set its policy."
      >
        <input name="name" required />
      </Field>
      <Field label="URL" hint="A server that is a command can be added only in the configuration file.">
        <input name="url" type="url" required placeholder="https://example.com/mcp" />
      </Field>
      <NewHeader label="Header" initial="Authorization" />
    </FormDialog>
  );
}

function changeOf({ headerNames }: ServerView, field: FieldText): ServerChange {
  const stored = headerNames
    .map((name) => [name, field(`remove ${name}`) ? null : field(`header ${name}`)] as const)
    .filter(([, value]) => value !== "");
  const client = { clientId: field("clientId"), clientSecret: field("clientSecret") };
  const hasClient = Object.values(client).some(Boolean) || field("scope") !== "";
  return {
    url: field("url") || undefined,
    headers: { ...Object.fromEntries(stored), ...newHeaderOf(field) },
    oauth: hasClient ? { ...client, scope: field("scope") || undefined } : undefined,
  };
}

function OAuthClient(): ReactNode {
  return (
    <div className={styles.pair}>
      <Field label="OAuth client id" hint="The id, secret and scope are replaced together.">
        <input name="clientId" placeholder={UNCHANGED} />
      </Field>
      <Field label="Client secret">
        <SecretInput name="clientSecret" placeholder={UNCHANGED} />
      </Field>
      <Field label="Scope">
        <input name="scope" />
      </Field>
    </div>
  );
}

export function EditServer({ server, onClose }: ServerDialogProps): ReactNode {
  const { name, address, headerNames, oauth } = server;
  return (
    <FormDialog
      title={`Edit ${name}`}
      submitLabel="Save"
      invalidates={["settings"]}
      onSubmit={(field) => write("PATCH", server, changeOf(server, field))}
      onClose={onClose}
    >
      <p>What you leave empty stays as it is, and so does its policy.</p>
      {headerNames.map((header) => (
        <div key={header} className={styles.header}>
          <Field label={`New value of ${header}`}>
            <SecretInput name={`header ${header}`} placeholder={UNCHANGED} />
          </Field>
          <label className="row">
            <input type="checkbox" name={`remove ${header}`} aria-label={`Remove ${header}`} /> Remove
          </label>
        </div>
      ))}
      {oauth && !server.takesSignIn && <OAuthClient />}
      <NewHeader label="Add a header" initial={headerNames.length > 0 || oauth ? "" : "Authorization"} />
      <Field
        label="New URL"
        hint={`It is now at ${address}. A new URL needs its secrets again, and forgets what approvers had remembered.`}
      >
        <input name="url" type="url" placeholder={UNCHANGED} />
      </Field>
    </FormDialog>
  );
}

export function RemoveServer({ server, onClose }: ServerDialogProps): ReactNode {
  const [, setEdits] = useKeptEdits(server.name);
  return (
    <FormDialog
      title={`Remove ${server.name}?`}
      submitLabel="Remove"
      isDangerous
      invalidates={["settings"]}
      onSubmit={() => write("DELETE", server).then(() => setEdits(undefined))}
      onClose={onClose}
    >
      <p>
        This deletes its secrets, its policy with every rule, and what approvers had remembered about its
        tools. Programs that call it will fail.
      </p>
      <p>To change its token or URL, edit it instead.</p>
    </FormDialog>
  );
}
