import type { ComponentType, ReactNode } from "react";
import { Navigate, useNavigate, useParams } from "react-router";
import { type Choice, Tabs } from "../controls/tabs.tsx";
import styles from "./sections.module.css";

interface Section extends Choice<string> {
  readonly Content: ComponentType;
}

interface SectionsProps {
  /** The page's path. Its route has the parameter `:section?` after it. */
  readonly base: string;
  readonly sections: readonly [Section, ...Section[]];
}

/** Tabs that each have an address. */
export function Sections({ base, sections }: SectionsProps): ReactNode {
  const { section: id = sections[0].id } = useParams();
  const navigate = useNavigate();
  const section = sections.find((one) => one.id === id);
  if (!section) return <Navigate to={base} replace />;
  return (
    <Tabs label="Sections" choices={sections} value={id} onChange={(next) => navigate(`${base}/${next}`)}>
      <div className={styles.section}>
        <section.Content />
      </div>
    </Tabs>
  );
}
