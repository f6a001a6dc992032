import { useMutation } from "@tanstack/react-query";
import { LogIn, LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { useLocation } from "react-router";
import { useHasRole } from "../../api/me.ts";
import { Button } from "../../ui/controls/button.tsx";
import { Notice } from "../../ui/feedback/states.tsx";
import { beginSignIn, signOutOf, useSignIns } from "./sign-ins.ts";

/** Signs the viewer in to a server, or with `isSignedIn` out of it. */
export function SignInButton({ server, isSignedIn }: { server: string; isSignedIn?: boolean }): ReactNode {
  const { pathname, search } = useLocation();
  const change = useMutation({
    mutationFn: () => (isSignedIn ? signOutOf(server) : beginSignIn({ server, returnTo: pathname + search })),
  });
  return (
    <>
      <Button
        variant={isSignedIn ? "secondary" : "primary"}
        icon={isSignedIn ? LogOut : LogIn}
        isBusy={change.isPending}
        onClick={({ detail }) => detail <= 1 && change.mutate()}
      >
        {isSignedIn ? `Sign out of ${server}` : `Sign in to ${server}`}
      </Button>
      {change.error && <Notice tone="danger">{change.error.message}</Notice>}
    </>
  );
}

/** Nothing for a server that wants no sign-in, or whose sign-in the viewer may not change. */
export function ServerSignIn({ server }: { server: string }): ReactNode {
  const signIn = useSignIns().data?.signIns.find((one) => one.server === server);
  const isAdmin = useHasRole("admin");
  if (!signIn?.required || !(signIn.perPerson || isAdmin)) return null;
  return <SignInButton server={server} isSignedIn={signIn.signedIn} />;
}
