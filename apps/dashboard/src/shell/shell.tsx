import type { Principal } from "@reprise/contracts";
import { LogOut, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { Link, Outlet } from "react-router";
import { useActivity, useInbox } from "../api/activity.ts";
import { hasCode } from "../api/http.ts";
import { useMe } from "../api/me.ts";
import { signOut } from "../session/session.ts";
import { SignedOut } from "../session/signed-out.tsx";
import { IconButton } from "../ui/controls/button.tsx";
import { Loaded, Notice } from "../ui/feedback/states.tsx";
import { Navigation } from "./navigation.tsx";
import styles from "./shell.module.css";
import { ThemeSwitch } from "./theme-switch.tsx";

function Frame({ me }: { me: Principal }): ReactNode {
  const connection = useActivity();
  const inbox = useInbox({ limit: 1 });
  return (
    <div className={styles.shell}>
      <header className={styles.sidebar}>
        <a href="#content" className={styles.skip}>
          Skip to the content
        </a>
        <Link to="/" className={styles.brand}>
          <img src="/ui/logo.svg" alt="" width={24} height={24} />
          Reprise
        </Link>
        <Navigation pendingCount={inbox.data?.total ?? 0} />
        <div className={styles.account}>
          <p className="truncate">
            <strong>{me.tenant}</strong> <span className="muted">{me.role}</span>
          </p>
          <ThemeSwitch />
          <IconButton icon={LogOut} label="Sign out" onClick={signOut} />
        </div>
      </header>
      <main id="content" tabIndex={-1} className={styles.content}>
        {connection === "lost" && (
          <div className={styles.banner}>
            <Notice tone="warning" icon={Unplug}>
              <strong>Disconnected.</strong> What you see may be out of date. Check that{" "}
              <code>reprise serve</code> is running: this page reconnects by itself.
            </Notice>
          </div>
        )}
        <Outlet />
      </main>
    </div>
  );
}

export function Shell(): ReactNode {
  const me = useMe();
  if (hasCode(me.error, "unauthenticated")) return <SignedOut />;
  return <Loaded query={me}>{(who) => <Frame me={who} />}</Loaded>;
}
