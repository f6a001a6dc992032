import { Activity, Inbox, MessagesSquare, Settings, SquareTerminal, Waypoints } from "lucide-react";
import type { ReactNode } from "react";
import { NavLink } from "react-router";
import styles from "./shell.module.css";

const DESTINATIONS = [
  { to: "/approvals", label: "Approvals", icon: Inbox },
  { to: "/runs", label: "Runs", icon: Activity },
  { to: "/memory", label: "Memory", icon: Waypoints },
  { to: "/chat", label: "Chat", icon: MessagesSquare },
  { to: "/playground", label: "Playground", icon: SquareTerminal },
  { to: "/settings", label: "Settings", icon: Settings },
] as const;

export function Navigation({ pendingCount }: { pendingCount: number }): ReactNode {
  return (
    <nav aria-label="Main" className={styles.navigation}>
      {DESTINATIONS.map(({ to, label, icon: Icon }) => (
        <NavLink key={to} to={to}>
          <Icon />
          {label}
          {to === "/approvals" && pendingCount > 0 && (
            <span className={styles.count}>
              {pendingCount}
              <span className="visually-hidden"> pending</span>
            </span>
          )}
        </NavLink>
      ))}
    </nav>
  );
}
