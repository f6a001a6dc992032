import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useGet } from "../api/use-get.ts";
import { Button } from "../ui/controls/button.tsx";
import { Notice } from "../ui/feedback/states.tsx";
import { leaveForIssuer } from "./issuer.ts";
import styles from "./signed-out.module.css";

/** Nothing unless the gateway has a client at an OIDC issuer. */
export function IssuerButton(): ReactNode {
  const offer = useGet<{ offered: boolean }>("session", "/v1/session/issuer");
  const leaving = useMutation({ mutationFn: leaveForIssuer });
  if (!offer.data?.offered) return null;
  return (
    <>
      <Button variant="primary" isBusy={leaving.isPending} onClick={() => leaving.mutate()}>
        Use single sign-on
      </Button>
      {leaving.error && <Notice tone="danger">{leaving.error.message}</Notice>}
      <p className={styles.or}>or</p>
    </>
  );
}
