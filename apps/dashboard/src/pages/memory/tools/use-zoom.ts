import { select } from "d3-selection";
import { zoom, zoomIdentity } from "d3-zoom";
import { type RefObject, useCallback, useEffect, useState } from "react";
import type { Size, View } from "./graph-layout.ts";

const SCALES: [number, number] = [0.05, 6];

interface Zoom {
  readonly size: Size | undefined;
  readonly view: View;
  readonly show: (view: View) => void;
  readonly scaleBy: (factor: number) => void;
}

/** One finger is left to scroll the page. */
function isForGraph(event: Event): boolean {
  return "touches" in event ? (event as TouchEvent).touches.length > 1 : !(event as MouseEvent).button;
}

export function useZoom(canvas: RefObject<SVGSVGElement | null>): Zoom {
  const [size, setSize] = useState<Size>();
  const [view, setView] = useState<View>(zoomIdentity);
  const [behavior] = useState(() =>
    zoom<SVGSVGElement, unknown>()
      .scaleExtent(SCALES)
      .filter(isForGraph)
      .on("zoom", ({ transform }: { transform: View }) => setView(transform)),
  );
  useEffect(() => {
    const element = canvas.current!;
    const observer = new ResizeObserver(() =>
      setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    select(element).call(behavior);
    return () => observer.disconnect();
  }, [canvas, behavior]);

  const show = useCallback(
    ({ x, y, k }: View) => behavior.transform(select(canvas.current!), zoomIdentity.translate(x, y).scale(k)),
    [canvas, behavior],
  );
  return { size, view, show, scaleBy: (factor) => behavior.scaleBy(select(canvas.current!), factor) };
}
