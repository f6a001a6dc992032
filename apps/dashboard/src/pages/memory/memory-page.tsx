import type { ReactNode } from "react";
import { Page } from "../../ui/layout/page.tsx";
import { Sections } from "../../ui/layout/sections.tsx";
import { Capabilities } from "./capabilities/capabilities.tsx";
import { Statistics } from "./statistics.tsx";
import { Tools } from "./tools/tools.tsx";

const SECTIONS = [
  { id: "tools", label: "Tools", Content: Tools },
  { id: "capabilities", label: "Capabilities", Content: Capabilities },
  { id: "figures", label: "Figures", Content: Statistics },
] as const;

export function MemoryPage(): ReactNode {
  return (
    <Page title="Memory" description="What Reprise has learned from your runs." width="full">
      <Sections base="/memory" sections={SECTIONS} />
    </Page>
  );
}
