import type { ConfigStatus, ServerListing, ServerView } from "@reprise/contracts";
import { CircleCheck, CircleX, Hourglass, Moon, Pencil, Plus, Server, Trash2 } from "lucide-react";
import { type ComponentType, type ReactNode, useState } from "react";
import { useHasRole } from "../../api/me.ts";
import { useGet } from "../../api/use-get.ts";
import { ServerSignIn } from "../../features/sign-ins/sign-in-button.tsx";
import { Button, IconButton } from "../../ui/controls/button.tsx";
import { Badge } from "../../ui/feedback/badge.tsx";
import { Empty, Loaded, Notice } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { formatCount } from "../../ui/text/format.ts";
import { AddServer, EditServer, RemoveServer, type ServerDialogProps } from "./server-dialogs.tsx";
import styles from "./settings.module.css";

const REFRESH_MS = 3000;
const HEALTH = {
  up: { tone: "success", icon: CircleCheck, children: "Up" },
  down: { tone: "danger", icon: CircleX, children: "Down" },
  starting: { tone: "info", icon: Hourglass, children: "Starting" },
  idle: { tone: "neutral", icon: Moon, children: "Idle" },
} as const;

function ServerRow({ server, mayChange }: { server: ServerView; mayChange: boolean }): ReactNode {
  const { name, status, problem, transport, address, tools, definedIn, warnings = [] } = server;
  const [opened, setOpened] = useState<{ Dialog: ComponentType<ServerDialogProps>; server: ServerView }>();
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
          <>
            <IconButton
              icon={Pencil}
              label={`Edit ${name}`}
              onClick={() => setOpened({ Dialog: EditServer, server })}
            />
            <IconButton
              icon={Trash2}
              label={`Remove ${name}`}
              onClick={() => setOpened({ Dialog: RemoveServer, server })}
            />
          </>
        )}
        <ServerSignIn server={name} />
        <Badge {...HEALTH[status]} />
      </div>
      {status === "down" && problem && <Notice tone="warning">{problem}</Notice>}
      {warnings.length > 0 && <Notice tone="warning">{warnings.join(" ")}</Notice>}
      {opened && <opened.Dialog server={opened.server} onClose={() => setOpened(undefined)} />}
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
