import { Check, Copy, LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import styles from "./button.module.css";
import { guardInput } from "./input-guard.ts";

const COPIED_SHOWN_MS = 1500;

interface ButtonProps extends Omit<ComponentProps<"button">, "className" | "ref"> {
  readonly variant?: "primary" | "secondary" | "ghost" | "danger";
  readonly icon?: LucideIcon;
  readonly isBusy?: boolean;
}

/** It ignores input for a moment after it appears, moves or is pressed, unless it only changes the view. */
export function Button(props: ButtonProps): ReactNode {
  const { variant = "secondary", icon: Icon, isBusy, disabled, children, ...rest } = props;
  const changesView = variant === "ghost" || "aria-pressed" in rest || "aria-expanded" in rest;
  return (
    <button
      ref={changesView && isBusy === undefined ? undefined : guardInput}
      type="button"
      className={styles.button}
      data-variant={variant}
      disabled={disabled || isBusy}
      {...rest}
    >
      {isBusy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }): ReactNode {
  return <Button variant="ghost" data-square aria-label={label} title={label} {...rest} />;
}

export function CopyButton({ text, label }: { text: string | (() => string); label: string }): ReactNode {
  const [isCopied, setCopied] = useState(false);
  // A page that is served over plain HTTP from another machine has no clipboard.
  if (!isSecureContext) return null;
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(typeof text === "string" ? text : text());
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_SHOWN_MS);
  };
  return <IconButton icon={isCopied ? Check : Copy} label={isCopied ? "Copied" : label} onClick={copy} />;
}
