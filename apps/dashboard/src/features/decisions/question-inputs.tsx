import { sameJson } from "@reprise/util/json";
import type { ReactNode } from "react";
import { Field } from "../../ui/controls/field.tsx";
import styles from "./decision.module.css";
import type { QuestionField } from "./question-fields.ts";

/** `name` is what the form calls it. */
export function QuestionInput({ field, name }: { field: QuestionField; name: string }): ReactNode {
  const { hint, initial, isRequired } = field;
  const label = isRequired ? field.label : `${field.label} (optional)`;
  if (field.kind === "one" || field.kind === "many") {
    const isMany = field.kind === "many";
    const chosen = isMany && Array.isArray(initial) ? initial : [initial];
    return (
      <fieldset className={styles.options}>
        <legend>{label}</legend>
        {field.options.map((option, index) => (
          <label key={index}>
            <input
              type={isMany ? "checkbox" : "radio"}
              name={name}
              value={index}
              required={isRequired && !isMany}
              defaultChecked={chosen.some((value) => sameJson(value, option.value))}
            />
            {option.label}
          </label>
        ))}
        {hint && <p className="muted">{hint}</p>}
      </fieldset>
    );
  }
  const isPlain = field.kind === "text" && typeof initial === "string";
  const shared = { name, required: isRequired, defaultValue: isPlain ? initial : JSON.stringify(initial) };
  return (
    <Field label={field.kind === "json" ? `${label}, as JSON` : label} hint={hint}>
      {field.kind === "number" ? (
        <input type="number" step={field.isWhole ? 1 : "any"} min={field.min} max={field.max} {...shared} />
      ) : field.kind === "text" && field.key !== undefined ? (
        <input {...shared} />
      ) : (
        <textarea rows={3} className={field.kind === "json" ? styles.editor : undefined} {...shared} />
      )}
    </Field>
  );
}
