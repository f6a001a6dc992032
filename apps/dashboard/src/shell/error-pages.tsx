import { Compass, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useRouteError } from "react-router";
import { Button } from "../ui/controls/button.tsx";
import { Empty } from "../ui/feedback/states.tsx";
import { Page } from "../ui/layout/page.tsx";

export function MissingPage(): ReactNode {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no page at this address">
        Check the link, or go to the <Link to="/runs">list of runs</Link>.
      </Empty>
    </Page>
  );
}

export function CrashedPage(): ReactNode {
  const error = useRouteError();
  const reload = <Button onClick={() => location.reload()}>Reload</Button>;
  return (
    <Page title="Something went wrong">
      <Empty icon={TriangleAlert} title="This page could not be shown" action={reload}>
        Reprise may have stopped or been upgraded. Your runs are not affected. <code>{String(error)}</code>
      </Empty>
    </Page>
  );
}
