// Where the camera over a graph stands.
import type { Box, Point } from "./layout.ts";

const MARGIN = 16;
/** Below this the text cannot be read, so a larger graph is shown from its top. */
const READABLE_ZOOM = 0.72;
/** To lose nothing at its sides, as on a phone, it may be this small. */
const NARROW_ZOOM = 0.55;

export type Size = Omit<Box, "id">;
type Viewport = Point & { readonly zoom: number };

export function frameWhole(graph: Size, pane: Size, zoomMin: number = READABLE_ZOOM): Viewport {
  const across = (pane.width - 2 * MARGIN) / graph.width;
  const fitting = Math.min(across, (pane.height - 2 * MARGIN) / graph.height, 1);
  const zoom = Math.max(fitting, across >= NARROW_ZOOM ? Math.min(across, zoomMin) : zoomMin);
  return {
    zoom,
    x: (pane.width - graph.width * zoom) / 2,
    y: Math.max(MARGIN, (pane.height - graph.height * zoom) / 2),
  };
}

/** Moves as little as it can to have the box in view. Of one that is too large it shows the top left. */
export function bringIntoView({ x, y, zoom }: Viewport, box: Size & Point, pane: Size): Viewport {
  const along = (offset: number, start: number, length: number, room: number): number =>
    Math.max(MARGIN - start * zoom, Math.min(offset, room - MARGIN - (start + length) * zoom));
  return { zoom, x: along(x, box.x, box.width, pane.width), y: along(y, box.y, box.height, pane.height) };
}
