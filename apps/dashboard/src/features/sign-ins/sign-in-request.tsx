import { type Decision, personOf } from "@reprise/contracts";
import type { ReactNode } from "react";
import { useMe } from "../../api/me.ts";
import { Notice } from "../../ui/feedback/states.tsx";
import { SignInButton } from "./sign-in-button.tsx";

/** The way to answer a decision that asks for a sign-in. */
export function SignInRequest({ server, person }: NonNullable<Decision["signIn"]>): ReactNode {
  const { data: me } = useMe();
  if (!me) return null;
  if (personOf(me) !== person) {
    return (
      <Notice tone="neutral">
        This waits for {person}, who started the run. Nobody else can sign in for them.
      </Notice>
    );
  }
  return (
    <div className="row">
      <SignInButton server={server} />
    </div>
  );
}
