import { type QueryKey, useMutation, useQueryClient } from "@tanstack/react-query";
import type { FormEvent, ReactNode } from "react";
import { Button } from "../controls/button.tsx";
import { Notice } from "../feedback/states.tsx";
import { Dialog, DialogActions } from "./dialog.tsx";

/** Gives the trimmed text of the form's field with that name. */
export type FieldText = (name: string) => string;

interface FormDialogProps {
  readonly title: string;
  readonly submitLabel: string;
  readonly isDangerous?: boolean;
  /** The queries that a success makes out of date. */
  readonly invalidates?: QueryKey;
  /** `onSubmit` checks the fields, and the browser must not. */
  readonly noValidate?: boolean;
  readonly onSubmit: (field: FieldText) => Promise<unknown>;
  readonly onClose: () => void;
  readonly children: ReactNode;
}

/** Closes on success. On failure it says why, and keeps what was typed. */
export function FormDialog(props: FormDialogProps): ReactNode {
  const { title, submitLabel, isDangerous, invalidates, noValidate, onSubmit, onClose, children } = props;
  const queries = useQueryClient();
  const sending = useMutation({
    mutationFn: async (form: FormData) => onSubmit((name) => String(form.get(name) ?? "").trim()),
    async onSuccess() {
      if (invalidates) await queries.invalidateQueries({ queryKey: invalidates });
      onClose();
    },
  });
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    sending.mutate(new FormData(event.currentTarget));
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <form className="stack" autoComplete="off" noValidate={noValidate} onSubmit={submit}>
        {children}
        {sending.error && <Notice tone="danger">{sending.error.message}</Notice>}
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant={isDangerous ? "danger" : "primary"} isBusy={sending.isPending}>
            {submitLabel}
          </Button>
        </DialogActions>
      </form>
    </Dialog>
  );
}
