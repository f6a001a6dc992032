import { Maximize, ZoomIn, ZoomOut } from "lucide-react";
import { memo, type ReactNode, useEffect, useMemo, useRef } from "react";
import { IconButton } from "../../../ui/controls/button.tsx";
import { formatCount } from "../../../ui/text/format.ts";
import { fittingView, labelsFor, type Layout, type PlacedNode } from "./graph-layout.ts";
import styles from "./tool-graph.module.css";
import { useZoom } from "./use-zoom.ts";

const ZOOM_STEP = 1.5;
const ARROW_GAP = 3;
/** More than this many are drawn fainter. */
const FAINT_LINKS_MIN = 300;

type Link = Layout["links"][number];

interface GraphProps {
  readonly layout: Layout;
  readonly selected: string | undefined;
  /** The nodes that stand out, if some do. */
  readonly lit: ReadonlySet<string> | undefined;
  readonly onSelect: (id: string | undefined) => void;
}

export function colorOf(node: Pick<PlacedNode, "hue"> | undefined): string {
  const hue = node?.hue?.toFixed(0);
  return hue ? `light-dark(oklch(0.62 0.16 ${hue}), oklch(0.74 0.14 ${hue}))` : "var(--border-strong)";
}

/** It stops short of its target, where an arrowhead can be seen. */
function lineOf({ from, to }: Link): string {
  const share = 1 - (to.radius + ARROW_GAP) / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
  const step = [to.x - from.x, to.y - from.y].map((distance) => (distance * share).toFixed(1));
  return `M${from.x.toFixed(1)} ${from.y.toFixed(1)}l${step.join(" ")}`;
}

const styleOf = ({ edge }: Link): string => (edge.source === "hint" ? "hint" : edge.kind);

/** Apart from the labels, so that zooming draws none of it again. Each style of link is one path. */
const Shapes = memo(function Shapes({ layout, selected, lit, onSelect }: GraphProps): ReactNode {
  const own = layout.links.filter(({ edge }) => edge.from === selected || edge.to === selected);
  return (
    <>
      {[...Map.groupBy(layout.links, styleOf)].map(([style, links]) => (
        <path key={style} d={links.map(lineOf).join("")} data-link={style} data-dim={lit && ""} />
      ))}
      {own.map((link, index) => (
        <path
          key={index}
          d={lineOf(link)}
          data-link={styleOf(link)}
          className={styles.own}
          markerEnd="url(#arrow)"
        />
      ))}
      {layout.nodes.map((node) => (
        <circle
          key={node.id}
          cx={node.x}
          cy={node.y}
          r={node.radius}
          style={{ fill: colorOf(node) }}
          data-kind={node.kind}
          data-dim={lit?.has(node.id) === false ? "" : undefined}
          data-selected={node.id === selected ? "" : undefined}
          onClick={(event) => {
            event.stopPropagation();
            onSelect(node.id);
          }}
        >
          <title>{node.id}</title>
        </circle>
      ))}
    </>
  );
});

export function ToolGraph(props: GraphProps): ReactNode {
  const { layout, selected, lit, onSelect } = props;
  const canvas = useRef<SVGSVGElement>(null);
  const { size, view, show, scaleBy } = useZoom(canvas);
  const named = useMemo(() => {
    const nodes = layout.nodes.filter(({ id }) => lit?.has(id) ?? true);
    return nodes.toSorted((a, b) => Number(b.id === selected) - Number(a.id === selected));
  }, [layout, lit, selected]);
  useEffect(() => {
    if (size) show(fittingView(named.length > 0 ? named : layout.nodes, size));
  }, [layout, named, size, show]);

  const summary = `${formatCount(layout.nodes.length, "node")} and ${formatCount(layout.links.length, "link")}`;
  return (
    <div className={styles.graph}>
      <svg
        ref={canvas}
        className={styles.canvas}
        data-crowded={layout.links.length > FAINT_LINKS_MIN || undefined}
        role="img"
        aria-label={`The tool graph: ${summary}`}
        onClick={() => onSelect(undefined)}
      >
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX={7}
          refY={4}
          markerWidth={8}
          markerHeight={8}
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0 8 4 0 8z" />
        </marker>
        <g transform={`translate(${view.x} ${view.y}) scale(${view.k})`}>
          <Shapes {...props} />
        </g>
        {size &&
          labelsFor(named, view, size).map(({ id, text, x, y }) => (
            <text key={id} x={x} y={y}>
              {text}
            </text>
          ))}
      </svg>
      <div className={styles.controls}>
        <IconButton icon={ZoomIn} label="Zoom in" onClick={() => scaleBy(ZOOM_STEP)} />
        <IconButton icon={ZoomOut} label="Zoom out" onClick={() => scaleBy(1 / ZOOM_STEP)} />
        <IconButton
          icon={Maximize}
          label="Show it all"
          onClick={() => size && show(fittingView(layout.nodes, size))}
        />
      </div>
    </div>
  );
}

export function Legend(): ReactNode {
  return (
    <ul className={styles.legend}>
      <li>Size is PageRank</li>
      <li>Colour is community</li>
      <li data-link="data">Feeds</li>
      <li data-link="sequence">Comes before</li>
      <li data-link="hint">Could feed</li>
    </ul>
  );
}
