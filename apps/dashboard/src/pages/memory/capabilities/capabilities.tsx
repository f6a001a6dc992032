import type { CapabilityView } from "@reprise/contracts";
import { Blocks, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useParams } from "react-router";
import { path } from "../../../api/http.ts";
import { useGet } from "../../../api/use-get.ts";
import { useKeptState } from "../../../session/kept-state.ts";
import { Empty, Loaded } from "../../../ui/feedback/states.tsx";
import { Card } from "../../../ui/layout/card.tsx";
import { formatCount } from "../../../ui/text/format.ts";
import styles from "../memory.module.css";
import { CapabilityDetail, CapabilityStatus } from "./capability-detail.tsx";

const REFRESH_MS = 10_000;

function findByName(all: readonly CapabilityView[], name: string): CapabilityView | undefined {
  return all.find((one) => one.name === name) ?? all.find((one) => one.formerNames.includes(name));
}

function CapabilityBrowser({ all }: { all: readonly CapabilityView[] }): ReactNode {
  const { name } = useParams();
  const [filter = "", setFilter] = useKeptState<string>("capability filter");
  // The one that is shown stays, when another comes to head the list.
  const [shownName, setShownName] = useState("");
  const chosen = name === undefined ? (findByName(all, shownName) ?? all[0]) : findByName(all, name);
  if (chosen && chosen.name !== shownName) setShownName(chosen.name);
  const shown = all.filter((one) =>
    `${one.name} ${one.intent}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <div className={styles.library}>
      <Card isFlush>
        <div className={styles.filter}>
          <input
            type="search"
            aria-label="Filter the capabilities"
            placeholder="Filter"
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
          />
        </div>
        <nav aria-label="Capabilities" className={styles.picker}>
          {shown.map((one) => (
            <Link
              key={one.name}
              to={path`/memory/capabilities/${one.name}`}
              aria-current={one === chosen || undefined}
            >
              <code className="truncate">{one.name}</code>
              {one.status === "active" ? (
                <span className="muted">{formatCount(one.statistics.runs, "run")}</span>
              ) : (
                <CapabilityStatus status={one.status} />
              )}
              <span className="muted truncate">{one.intent}</span>
            </Link>
          ))}
          {shown.length === 0 && <p className="muted">None matches.</p>}
        </nav>
      </Card>
      {chosen ? (
        <CapabilityDetail key={chosen.name} capability={chosen} />
      ) : (
        <Empty icon={SearchX} title="No capability has this name">
          Choose one from the list.
        </Empty>
      )}
    </div>
  );
}

export function Capabilities(): ReactNode {
  const listing = useGet<{ capabilities: CapabilityView[] }>("memory", "/v1/capabilities", REFRESH_MS);
  return (
    <Loaded query={listing}>
      {({ capabilities }) =>
        capabilities.length > 0 ? (
          <CapabilityBrowser all={capabilities.toSorted((a, b) => b.statistics.runs - a.statistics.runs)} />
        ) : (
          <Empty icon={Blocks} title="No capabilities yet">
            A program that keeps succeeding is stored here, with its parameters. To store one now, run it in
            the <Link to="/playground">playground</Link> and save it.
          </Empty>
        )
      }
    </Loaded>
  );
}
