/** Set it as `data-tone`, and use `--tone` and `--tone-soft` in the styles. */
export type Tone = "neutral" | "accent" | "success" | "warning" | "danger" | "info" | "violet" | "teal";
