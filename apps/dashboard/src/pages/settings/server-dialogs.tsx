import type { ServerChange, ServerRequest, ServerView } from "@reprise/contracts";
import type { ReactNode } from "react";
import { hasCode, path, request } from "../../api/http.ts";
import { Field } from "../../ui/controls/field.tsx";
import { type FieldText, FormDialog } from "../../ui/dialogs/form-dialog.tsx";
import {
  ExposeField,
  exposeOf,
  NewHeader,
  newHeaderOf,
  OAuthFields,
  oauthOf,
  SecretInput,
  UNCHANGED,
} from "./server-fields.tsx";
import styles from "./settings.module.css";
import { useKeptEdits } from "./use-policy-draft.ts";

export interface ServerDialogProps {
  /** As it was when the dialog opened, since the list is read again behind it. */
  readonly server: ServerView;
  readonly onClose: () => void;
}

type Change = ServerChange & Pick<ServerRequest, "expose">;

function write(method: string, { name, version }: ServerView, body?: Change): Promise<unknown> {
  return request(method, path`/v1/servers/${name}`, { body, headers: { "if-match": `"${version}"` } });
}

export function AddServer({ onClose }: { onClose: () => void }): ReactNode {
  const add = (field: FieldText): Promise<unknown> => {
    const body: ServerRequest = {
      url: field("url"),
      headers: newHeaderOf(field),
      oauth: oauthOf(field) ?? undefined,
      expose: exposeOf(field),
    };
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
      <OAuthFields />
      <ExposeField />
    </FormDialog>
  );
}

function changeOf({ headerNames, expose }: ServerView, field: FieldText): Change {
  const stored = headerNames
    .map((name) => [name, field(`remove ${name}`) ? null : field(`header ${name}`)] as const)
    .filter(([, value]) => value !== "");
  return {
    url: field("url") || undefined,
    headers: { ...Object.fromEntries(stored), ...newHeaderOf(field) },
    oauth: oauthOf(field),
    expose: exposeOf(field, expose),
  };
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
      <p>Its policy stays, and so does whatever you do not change.</p>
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
      <NewHeader label="Add a header" initial={headerNames.length > 0 || oauth ? "" : "Authorization"} />
      <OAuthFields isSet={oauth} />
      <ExposeField stored={server.expose} />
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
