// The fields that adding and editing a server share, each with the function that reads it.
import { type ExposeList, exposuresOf, type ServerChange } from "@reprise/contracts";
import { type ReactNode, useState } from "react";
import { Field } from "../../ui/controls/field.tsx";
import type { FieldText } from "../../ui/dialogs/form-dialog.tsx";
import styles from "./settings.module.css";

export const UNCHANGED = "Unchanged";

export function SecretInput(props: { name: string; placeholder?: string; required?: boolean }): ReactNode {
  return <input {...props} type="password" autoComplete="new-password" />;
}

export function NewHeader({ label, initial }: { label: string; initial: string }): ReactNode {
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

export function newHeaderOf(field: FieldText): Record<string, string> | undefined {
  return field("value") === "" ? undefined : { [field("header")]: field("value") };
}

const OAUTH_WAYS = {
  shared: { label: "One sign-in for everybody", settings: { grant: "authorization_code" } },
  personal: { label: "Each person signs in", settings: { grant: "authorization_code", perPerson: true } },
  client: { label: "Client credentials", settings: { grant: "client_credentials" } },
} as const;
const REMOVED = "removed";

const isWay = (choice: string): choice is keyof typeof OAUTH_WAYS => choice in OAUTH_WAYS;

export function OAuthFields({ isSet = false }: { isSet?: boolean }): ReactNode {
  const [choice, setChoice] = useState("");
  const needsClient = choice === "client";
  return (
    <>
      <Field
        label="OAuth"
        hint={isSet ? "A new choice replaces the stored client and scope too." : undefined}
      >
        <select name="oauth" value={choice} onChange={({ target }) => setChoice(target.value)}>
          <option value="">{isSet ? UNCHANGED : "None"}</option>
          {isSet && <option value={REMOVED}>None</option>}
          {Object.entries(OAUTH_WAYS).map(([way, { label }]) => (
            <option key={way} value={way}>
              {label}
            </option>
          ))}
        </select>
      </Field>
      {isWay(choice) && (
        <div className={styles.pair}>
          <Field label={needsClient ? "Client id" : "Client id (optional)"}>
            <input name="clientId" required={needsClient} />
          </Field>
          <Field label={needsClient ? "Client secret" : "Client secret (optional)"}>
            <SecretInput name="clientSecret" required={needsClient} />
          </Field>
          <Field label="Scope (optional)">
            <input name="scope" />
          </Field>
        </div>
      )}
    </>
  );
}

export function oauthOf(field: FieldText): ServerChange["oauth"] {
  const choice = field("oauth");
  if (!isWay(choice)) return choice === REMOVED ? null : undefined;
  return {
    ...OAUTH_WAYS[choice].settings,
    clientId: field("clientId") || undefined,
    clientSecret: field("clientSecret") || undefined,
    scope: field("scope") || undefined,
  };
}

const namesIn = (stored: ExposeList | undefined): string => [...exposuresOf(stored).keys()].join(", ");

export function ExposeField({ stored }: { stored?: ExposeList | undefined }): ReactNode {
  return (
    <Field label="Exposed tools (optional)" hint="MCP clients see these directly. Put commas between them.">
      <input name="expose" defaultValue={namesIn(stored)} />
    </Field>
  );
}

/** Nothing if the field was left as it was. A tool that stays keeps the name that it is exposed under. */
export function exposeOf(field: FieldText, stored?: ExposeList): ExposeList | undefined {
  if (field("expose") === namesIn(stored)) return undefined;
  const exposures = exposuresOf(stored);
  return field("expose")
    .split(",")
    .map((typed) => typed.trim())
    .filter(Boolean)
    .map((tool) => {
      const as = exposures.get(tool)?.as;
      return as ? { tool, as } : tool;
    });
}
