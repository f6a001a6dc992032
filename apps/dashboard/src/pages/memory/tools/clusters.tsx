import type { GraphView } from "@reprise/contracts";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { path } from "../../../api/http.ts";
import { Meter } from "../../../ui/feedback/meter.tsx";
import { Card } from "../../../ui/layout/card.tsx";
import { Table } from "../../../ui/layout/table.tsx";
import styles from "../memory.module.css";

function Progress({ runs, runsNeeded }: GraphView["candidates"][number]): ReactNode {
  return (
    <>
      <Meter share={Math.min(runs / runsNeeded, 1)} />
      <span className="muted">
        {runs < runsNeeded
          ? `${runs} of ${runsNeeded} successful runs`
          : `${runs} successful runs, but no program has been promoted yet`}
      </span>
    </>
  );
}

export function Clusters({ candidates, covered }: GraphView): ReactNode {
  const all = [...covered, ...candidates.toSorted((a, b) => b.runs - a.runs)];
  if (all.length === 0) return null;
  return (
    <div className={styles.clusters}>
      <Card title="Clusters" isFlush>
        <Table label="Clusters">
          <thead>
            <tr>
              <th>Tools that work together</th>
              <th>Capability</th>
            </tr>
          </thead>
          <tbody>
            {all.map((cluster) => (
              <tr key={cluster.community}>
                <td>
                  <code>{cluster.tools.join(", ")}</code>
                </td>
                <td>
                  {"capability" in cluster ? (
                    <Link to={path`/memory/capabilities/${cluster.capability}`}>{cluster.capability}</Link>
                  ) : (
                    <Progress {...cluster} />
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </Table>
      </Card>
    </div>
  );
}
