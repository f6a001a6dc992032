import type { ReactNode } from "react";
import { Page } from "../ui/page.tsx";
import { Sections } from "../ui/sections.tsx";
import { Capabilities } from "./capabilities.tsx";
import { Figures } from "./figures.tsx";
import { Tools } from "./tools.tsx";

const SECTIONS = [
  { id: "tools", label: "Tools", Content: Tools },
  { id: "capabilities", label: "Capabilities", Content: Capabilities },
  { id: "figures", label: "Figures", Content: Figures },
] as const;

export function MemoryPage(): ReactNode {
  return (
    <Page title="Memory" description="What Reprise has learned from your runs." width="full">
      <Sections base="/memory" sections={SECTIONS} />
    </Page>
  );
}
