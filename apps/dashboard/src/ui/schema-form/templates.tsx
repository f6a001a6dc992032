// How the library's fields look here.
import { revealHidden } from "@reprise/review";
import type {
  ArrayFieldItemTemplateProps,
  ArrayFieldTemplateProps,
  CyclicSchemaExpandProps,
  FieldTemplateProps,
  ObjectFieldTemplateProps,
} from "@rjsf/utils";
import { Plus, X } from "lucide-react";
import { type Context, createContext, type ReactNode, use } from "react";
import { Button, IconButton } from "../controls/button.tsx";
import type { Problem } from "./form-data.ts";
import styles from "./schema-form.module.css";

export const Problems: Context<readonly Problem[]> = createContext<readonly Problem[]>([]);

export function FieldTemplate(props: FieldTemplateProps): ReactNode {
  const { id, label, required, rawDescription, fieldPathId, uiSchema = {}, children } = props;
  const { path } = fieldPathId;
  const problem = use(Problems).find((one) => one.path.join("/") === path.join("/"));
  const isOneControl =
    "ui:field" in uiSchema || !["radio", "checkboxes", undefined].includes(uiSchema["ui:widget"] as string);
  const isOptional = !required && typeof path.at(-1) === "string";
  const name = (
    <>
      {revealHidden(String(label))} {isOptional && <span className="muted">(optional)</span>}
    </>
  );
  const Frame = isOneControl ? "div" : "fieldset";
  return (
    <Frame className={styles.field} data-invalid={problem && ""}>
      {isOneControl ? <label htmlFor={id}>{name}</label> : <legend>{name}</legend>}
      {rawDescription && <p className="muted">{revealHidden(String(rawDescription))}</p>}
      {children}
      {problem && <p role="alert">{problem.message}</p>}
    </Frame>
  );
}

export function ObjectFieldTemplate({ properties }: ObjectFieldTemplateProps): ReactNode {
  return <div className={`stack ${styles.nested}`}>{properties.map(({ content }) => content)}</div>;
}

export function ArrayFieldTemplate({ items, canAdd, onAddClick, title }: ArrayFieldTemplateProps): ReactNode {
  return (
    <div className={`stack ${styles.nested}`}>
      {items}
      {canAdd && (
        <div>
          <Button icon={Plus} onClick={onAddClick}>
            Add to {title}
          </Button>
        </div>
      )}
    </div>
  );
}

export function ArrayFieldItemTemplate({
  children,
  buttonsProps,
  index,
}: ArrayFieldItemTemplateProps): ReactNode {
  return (
    <div className={styles.item}>
      {children}
      <IconButton icon={X} label={`Remove item ${index + 1}`} onClick={buttonsProps.onRemoveItem} />
    </div>
  );
}

/** A schema that contains itself is drawn one level at a time. */
export function CyclicSchemaExpandTemplate({
  name,
  fieldPathId,
  onExpand,
}: CyclicSchemaExpandProps): ReactNode {
  return (
    <div>
      <Button icon={Plus} onClick={() => onExpand(fieldPathId.$id)}>
        Fill in {revealHidden(name)}
      </Button>
    </div>
  );
}
