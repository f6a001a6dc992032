import type { ReactNode } from "react";
import { Page } from "../../ui/layout/page.tsx";
import { Sections } from "../../ui/layout/sections.tsx";
import { Changes } from "./changes.tsx";
import { Keys } from "./keys.tsx";
import { Policy } from "./policy.tsx";
import { Servers } from "./servers.tsx";
import { QuotaUsage } from "./usage.tsx";

const SECTIONS = [
  { id: "servers", label: "Servers", Content: Servers },
  { id: "policy", label: "Policy", Content: Policy },
  { id: "keys", label: "Keys", Content: Keys },
  { id: "usage", label: "Usage", Content: QuotaUsage },
  { id: "changes", label: "Changes", Content: Changes },
] as const;

export function SettingsPage(): ReactNode {
  return (
    <Page title="Settings" description="What programs can reach, what needs a person, and who may ask.">
      <Sections base="/settings" sections={SECTIONS} />
    </Page>
  );
}
