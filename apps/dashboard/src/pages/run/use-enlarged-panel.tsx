import { Maximize2, Minimize2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IconButton } from "../../ui/controls/button.tsx";

type Panel = "plan" | "timeline" | "details";

/** Which panel is enlarged, and the button that enlarges one or shrinks it again. */
export function useEnlargedPanel(): [Panel | undefined, (panel: Panel) => ReactNode] {
  const [large, setLarge] = useState<Panel>();
  const buttonFor = (panel: Panel): ReactNode => (
    <IconButton
      icon={panel === large ? Minimize2 : Maximize2}
      label={`${panel === large ? "Shrink" : "Enlarge"} the ${panel}`}
      onClick={() => setLarge(panel === large ? undefined : panel)}
    />
  );
  return [large, buttonFor];
}
