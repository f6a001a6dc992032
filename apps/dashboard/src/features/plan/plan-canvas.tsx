import "@xyflow/react/dist/base.css";
import {
  Background,
  type Edge,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import { Minus, Plus, Scan } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { IconButton } from "../../ui/controls/button.tsx";
import type { Diagram, PlanCard } from "./diagram.ts";
import { bringIntoView, frameWhole, type Size } from "./framing.ts";
import { type Layout, layOut, type Route } from "./layout.ts";
import { PlanNodeCard } from "./plan-cards.tsx";
import styles from "./plan.module.css";

const ZOOM_MIN = 0.2;
/** With more cards, only those in view are drawn. */
const ALWAYS_DRAWN_MAX = 100;

type CardNode = Node<{ card: PlanCard }>;
type LinkEdge = Edge<{ route: Route; kind: string }>;

const NODE_TYPES = {
  card: ({ data }: NodeProps<CardNode>): ReactNode => (
    <>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      <PlanNodeCard card={data.card} />
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </>
  ),
};

const EDGE_TYPES = {
  link: ({ data }: EdgeProps<LinkEdge>): ReactNode => (
    <g className={styles.link} data-kind={data?.kind}>
      <path d={data?.route.line} fill="none" />
      <path d={data?.route.arrow} stroke="none" />
    </g>
  ),
};

function flowOf({ cards, links }: Diagram, layout: Layout): { nodes: CardNode[]; edges: LinkEdge[] } {
  const nodes = cards.map((card): CardNode => {
    const { x, y, width, height } = layout.boxes.get(card.id)!;
    const handles: CardNode["handles"] = [
      { type: "target", position: Position.Top, x: width / 2, y: 0 },
      { type: "source", position: Position.Bottom, x: width / 2, y: height },
    ];
    return { id: card.id, type: "card", position: { x, y }, width, height, handles, data: { card } };
  });
  const edges = links.map(({ from, to, kind }, index): LinkEdge => ({
    id: String(index),
    type: "link",
    source: from,
    target: to,
    zIndex: layout.routes[index]!.crossesBoxes ? 1 : 0,
    domAttributes: { "aria-hidden": true },
    data: { route: layout.routes[index]!, kind },
  }));
  return { nodes, edges };
}

/** `focus` is the id of a card to keep in view. It needs a `ReactFlowProvider` above it. */
export function PlanCanvas({ diagram, focus }: { diagram: Diagram; focus: string | undefined }): ReactNode {
  const layout = useMemo(() => layOut(diagram.cards, diagram.links), [diagram]);
  const { nodes, edges } = useMemo(() => flowOf(diagram, layout), [diagram, layout]);
  // Links that cut across cards would seem to join them, so only those of the card in focus are drawn.
  const shownEdges = useMemo(
    () =>
      edges.filter(
        ({ data, source, target }) => !data?.route.crossesBoxes || source === focus || target === focus,
      ),
    [edges, focus],
  );
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const [pane, setPane] = useState<Size>();
  const [isReady, setReady] = useState(false);

  useEffect(() => {
    const element = frame.current!;
    const observer = new ResizeObserver(() =>
      setPane({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const show = (id: string | undefined, camera = flow.getViewport()): void => {
    const box = id === undefined ? undefined : layout.boxes.get(id);
    if (pane && isReady) void flow.setViewport(box ? bringIntoView(camera, box, pane) : camera);
  };
  const reframe = useEffectEvent(() => pane && show(focus ?? diagram.cards[0]?.id, frameWhole(layout, pane)));
  const follow = useEffectEvent(() => focus !== undefined && show(focus));
  useEffect(() => void follow(), [focus]);
  useEffect(() => void reframe(), [layout, pane, isReady]);

  return (
    <div
      ref={frame}
      className={styles.canvas}
      onFocus={({ target }) =>
        target.matches(":focus-visible") && show(target.closest<HTMLElement>("[data-id]")?.dataset.id)
      }
    >
      <ReactFlow
        nodes={nodes}
        edges={shownEdges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onInit={() => setReady(true)}
        minZoom={ZOOM_MIN}
        onlyRenderVisibleElements={nodes.length > ALWAYS_DRAWN_MAX}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        disableKeyboardA11y
        panActivationKeyCode={null}
        deleteKeyCode={null}
        zoomOnScroll={false}
        zoomOnDoubleClick={false}
        preventScrolling={false}
      >
        <Background gap={16} color="var(--border-strong)" bgColor="var(--canvas)" />
      </ReactFlow>
      <div className={styles.controls}>
        <IconButton icon={Plus} label="Zoom in" onClick={() => void flow.zoomIn()} />
        <IconButton icon={Minus} label="Zoom out" onClick={() => void flow.zoomOut()} />
        <IconButton
          icon={Scan}
          label="Show the whole plan"
          onClick={() => pane && show(undefined, frameWhole(layout, pane, ZOOM_MIN))}
        />
      </div>
    </div>
  );
}
