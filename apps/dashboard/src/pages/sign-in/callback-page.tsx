import type { ReactNode } from "react";
import { type LoaderFunctionArgs, replace, useLoaderData } from "react-router";
import { completeSignIn } from "../../features/sign-ins/sign-ins.ts";
import { Notice } from "../../ui/feedback/states.tsx";
import { Page } from "../../ui/layout/page.tsx";

/** Gives the problem, if it does not go on to the page that the sign-in began on. */
export function loader({ request }: LoaderFunctionArgs): Promise<Response | string> {
  return completeSignIn(new URL(request.url).searchParams).then(replace, (error: Error) => error.message);
}

/** Where an authorization server sends the browser back to. */
export function Component(): ReactNode {
  return (
    <Page title="The sign-in failed">
      <Notice tone="danger">{useLoaderData<string>()}</Notice>
    </Page>
  );
}
