import { personOf, type SignInView } from "@reprise/contracts";
import type { ReactNode } from "react";
import { useParams } from "react-router";
import { useMe } from "../../api/me.ts";
import { SignInButton } from "../../features/sign-ins/sign-in-button.tsx";
import { useSignIns } from "../../features/sign-ins/sign-ins.ts";
import { Loaded, Notice } from "../../ui/feedback/states.tsx";
import { Card } from "../../ui/layout/card.tsx";
import { Page } from "../../ui/layout/page.tsx";

function SignIn({ server, signedIn, perPerson }: SignInView): ReactNode {
  const { data: me } = useMe();
  const whose = perPerson ? `The runs of ${me && personOf(me)}` : "All the runs of this tenant";
  return (
    <Card title="Your sign-in">
      <div className="stack">
        {signedIn && <Notice tone="success">You are signed in. Runs that waited for it go on.</Notice>}
        <p>{whose} act with the rights of the account that you sign in with.</p>
        <div className="row">
          <SignInButton server={server} isSignedIn={signedIn} />
        </div>
      </div>
    </Card>
  );
}

/** Where the link in a request to sign in leads. */
export function SignInPage(): ReactNode {
  const { server = "" } = useParams();
  return (
    <Page title={server} description="This server needs to know whom Reprise calls it for.">
      <Loaded query={useSignIns()}>
        {({ signIns }) => {
          const signIn = signIns.find((one) => one.server === server);
          return signIn ? <SignIn {...signIn} /> : <Notice>No server of this name takes a sign-in.</Notice>;
        }}
      </Loaded>
    </Page>
  );
}
