import { type ReactNode, startTransition, useActionState, useState } from "react";
import { Button, CopyButton } from "../ui/controls/button.tsx";
import { Field } from "../ui/controls/field.tsx";
import { Notice } from "../ui/feedback/states.tsx";
import { IssuerButton } from "./issuer-button.tsx";
import { problemWithLink, signIn } from "./session.ts";
import styles from "./signed-out.module.css";

/** The address tells the command which Reprise is meant, and tells a stranger nothing new. */
const COMMAND = `reprise dashboard ${location.origin}`;

export function SignedOut(): ReactNode {
  const [key, setKey] = useState("");
  const [problem, attempt, isBusy] = useActionState(
    () =>
      signIn(key.trim()).then(
        () => undefined,
        (error: Error) => error.message,
      ),
    undefined,
  );
  const linkProblem = problemWithLink();
  return (
    <main className={styles.page}>
      <title>Sign in · Reprise</title>
      <img src="/ui/logo.svg" alt="" width={40} height={40} />
      <h1>Sign in to Reprise</h1>
      <div className={`stack ${styles.card}`}>
        {linkProblem && <Notice tone="warning">{linkProblem}</Notice>}
        <IssuerButton />
        <p>On the machine where Reprise runs, run this and open the link that it prints.</p>
        <div className={styles.command}>
          <code>{COMMAND}</code>
          <CopyButton text={COMMAND} label="Copy the command" />
        </div>
        <p className="muted">
          In a clone, <code>npm start --</code> stands for <code>reprise</code>.
        </p>
        <p className={styles.or}>or</p>
        <form
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            startTransition(attempt);
          }}
        >
          <Field label="Key or token" hint="It is not stored in this browser." error={problem}>
            <input
              type="password"
              autoComplete="off"
              required
              pattern=".*\S.*"
              value={key}
              onChange={(event) => setKey(event.target.value)}
            />
          </Field>
          <Button type="submit" variant="primary" isBusy={isBusy}>
            Sign in
          </Button>
        </form>
      </div>
    </main>
  );
}
