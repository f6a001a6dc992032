import type { Discovery, GraphView } from "@reprise/contracts";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Search, Waypoints } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { Link } from "react-router";
import { post } from "../../../api/http.ts";
import { useGet } from "../../../api/use-get.ts";
import { useKeptState } from "../../../session/kept-state.ts";
import { useDebounced } from "../../../ui/controls/use-debounced.ts";
import { Empty, Loaded } from "../../../ui/feedback/states.tsx";
import { Card } from "../../../ui/layout/card.tsx";
import styles from "../memory.module.css";
import { Clusters } from "./clusters.tsx";
import { type Layout, layOut } from "./graph-layout.ts";
import { RankedTools } from "./ranked-tools.tsx";
import { SearchResults } from "./search-results.tsx";
import { ToolDetail } from "./tool-detail.tsx";
import { Legend, ToolGraph } from "./tool-graph.tsx";

const TYPING_PAUSE_MS = 250;

function layoutOf(graph: GraphView | undefined, withOperations: boolean): Layout {
  const { nodes = [], edges = [] } = graph ?? {};
  return layOut(
    nodes.filter(({ kind }) => withOperations || kind === "tool"),
    edges,
  );
}

function withNeighbors({ links }: Layout, id: string): Set<string> {
  const touching = links.map(({ edge }) => [edge.from, edge.to]).filter((ends) => ends.includes(id));
  return new Set([id, ...touching.flat()]);
}

function NothingLearned(): ReactNode {
  return (
    <Empty icon={Waypoints} title="Nothing learned yet">
      The graph grows as programs call tools. Run one in the <Link to="/playground">playground</Link>.
    </Empty>
  );
}

export function Tools(): ReactNode {
  const graph = useGet<GraphView>("memory", "/v1/graph");
  const [withOperations, setWithOperations] = useState(false);
  const [selected, setSelected] = useKeptState<string>("selected tool");
  const [typed = "", setTyped] = useKeptState<string>("memory search");
  const intent = useDebounced(typed.trim(), TYPING_PAUSE_MS);
  const search = useQuery({
    queryKey: ["memory", "search", intent],
    queryFn: ({ signal }) => post<Discovery>("/v1/discover", { intent }, { signal }),
    enabled: intent !== "",
    placeholderData: keepPreviousData,
  });
  const found = intent === "" ? undefined : search.data;
  const layout = useMemo(() => layoutOf(graph.data, withOperations), [graph.data, withOperations]);
  const lit = useMemo(() => {
    if (selected !== undefined) return withNeighbors(layout, selected);
    return found && new Set(found.tools.map(({ id }) => id));
  }, [layout, selected, found]);

  const panel = (): ReactNode => {
    if (selected !== undefined)
      return <ToolDetail key={selected} id={selected} layout={layout} onSelect={setSelected} />;
    if (intent === "") return <RankedTools nodes={layout.nodes} onSelect={setSelected} />;
    return (
      <Loaded query={search}>
        {(results) => <SearchResults results={results} onSelect={setSelected} />}
      </Loaded>
    );
  };
  const toggle = (
    <label className={`row ${styles.toggle}`}>
      <input
        type="checkbox"
        checked={withOperations}
        onChange={(event) => setWithOperations(event.target.checked)}
      />
      Show operations
    </label>
  );
  return (
    <div className={styles.tools}>
      <Card title="Tool graph" actions={toggle} isFlush>
        <Loaded query={graph}>
          {() =>
            layout.nodes.length === 0 ? (
              <NothingLearned />
            ) : (
              <>
                <ToolGraph layout={layout} selected={selected} lit={lit} onSelect={setSelected} />
                <Legend />
              </>
            )
          }
        </Loaded>
      </Card>
      <Card isFlush>
        <label className={styles.search}>
          <Search />
          <input
            type="search"
            aria-label="Search the tools by intent"
            placeholder="What do you want done?"
            value={typed}
            onChange={(event) => {
              setTyped(event.target.value);
              setSelected(undefined);
            }}
          />
        </label>
        <div className={styles.panel}>{panel()}</div>
      </Card>
      {graph.data && <Clusters {...graph.data} />}
    </div>
  );
}
