import type { ConfigStatus, ServerListing, ServerRequest, ServerView } from "@reprise/contracts";
import { CircleCheck, CircleX, Hourglass, Moon, Plus, Server, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { hasCode, path, request } from "../../api/http.ts";
import { useHasRole } from "../../api/me.ts";
import { useGet } from "../../api/use-get.ts";
import { Button, IconButton } from "../../ui/controls/button.tsx";
import { Field } from "../../ui/controls/field.tsx";
import { type FieldText, FormDialog } from "../../ui/dialogs/form-dialog.tsx";
import { Badge } from "../../ui/feedback/badge.tsx";
import { Empty, Loaded, Notice } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { formatCount } from "../../ui/text/format.ts";
import styles from "./settings.module.css";

const REFRESH_MS = 3000;
const HEALTH = {
  up: { tone: "success", icon: CircleCheck, children: "Up" },
  down: { tone: "danger", icon: CircleX, children: "Down" },
  starting: { tone: "info", icon: Hourglass, children: "Starting" },
  idle: { tone: "neutral", icon: Moon, children: "Idle" },
} as const;

function AddServer({ onClose }: { onClose: () => void }): ReactNode {
  const add = (field: FieldText): Promise<unknown> => {
    const headers = field("value") === "" ? undefined : { [field("header")]: field("value") };
    const body: ServerRequest = { url: field("url"), headers };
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
      <div className={styles.pair}>
        <Field label="Header">
          <input name="header" required defaultValue="Authorization" />
        </Field>
        <Field label="Its value, if one is needed" hint="Stored encrypted, and never shown again.">
          <input name="value" type="password" autoComplete="new-password" placeholder="Bearer …" />
        </Field>
      </div>
    </FormDialog>
  );
}

function ServerRow({ server, mayChange }: { server: ServerView; mayChange: boolean }): ReactNode {
  const { name, status, problem, transport, address, tools, definedIn } = server;
  // The version when the dialog opened, since the list is read again behind it.
  const [removing, setRemoving] = useState<string>();
  const remove = (): Promise<unknown> =>
    request("DELETE", path`/v1/servers/${name}`, { headers: { "if-match": `"${removing}"` } });
  return (
    <li className={styles.server}>
      <div>
        <h3>{name}</h3>
        <p className="muted">
          <code>{address}</code> · {transport} · {formatCount(tools, "tool")}
          {definedIn === "file" && " · from the configuration file"}
        </p>
      </div>
      <div className="row">
        {mayChange && definedIn === "api" && (
          <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => setRemoving(server.version)} />
        )}
        <Badge {...HEALTH[status]} />
      </div>
      {status === "down" && problem && <Notice tone="warning">{problem}</Notice>}
      {removing !== undefined && (
        <FormDialog
          title={`Remove ${name}?`}
          submitLabel="Remove"
          isDangerous
          invalidates={["settings"]}
          onSubmit={remove}
          onClose={() => setRemoving(undefined)}
        >
          <p>Its secrets are deleted, and programs that call it will fail.</p>
        </FormDialog>
      )}
    </li>
  );
}

function ConfigNotices({ problem, restartKeys }: ConfigStatus): ReactNode {
  return (
    <>
      {problem && <Notice tone="warning">The saved configuration is not in use. {problem}</Notice>}
      {restartKeys.length > 0 && (
        <Notice tone="warning">These keys change only at a restart: {restartKeys.join(", ")}.</Notice>
      )}
    </>
  );
}

export function Servers(): ReactNode {
  const listing = useGet<ServerListing>("settings", "/v1/servers", REFRESH_MS);
  const mayChange = useHasRole("admin");
  const [isAdding, setAdding] = useState(false);
  const add = mayChange && (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      Add a server
    </Button>
  );
  return (
    <Card title="MCP servers" actions={add} isFlush>
      {listing.isRefetchError && (
        <Notice tone="warning">This may be out of date. {listing.error.message}</Notice>
      )}
      {listing.data?.configuration && <ConfigNotices {...listing.data.configuration} />}
      <Loaded query={listing}>
        {({ servers }) =>
          servers.length === 0 ? (
            <Empty icon={Server} title="No servers yet">
              Add one by its URL, or import those of your MCP clients with <code>reprise init</code>.
            </Empty>
          ) : (
            <ul className={styles.list}>
              {servers.map((server) => (
                <ServerRow key={server.name} server={server} mayChange={mayChange} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {isAdding && <AddServer onClose={() => setAdding(false)} />}
    </Card>
  );
}
