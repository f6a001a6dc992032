import type { Json } from "@reprise/util/json";
import { lazy, type ReactNode, Suspense } from "react";
import { InputError } from "../controls/parse-json.ts";
import { Loading, Notice } from "../feedback/states.tsx";
import type { SchemaFormHandle, SchemaFormProps } from "./schema-editor.tsx";

export type { SchemaFormHandle };

function Unavailable(): ReactNode {
  return <Notice tone="danger">The form could not be loaded. Reload the page to try again.</Notice>;
}

const SchemaEditor = lazy<(props: SchemaFormProps) => ReactNode>(() =>
  import("./schema-editor.tsx").then(
    (module) => ({ default: module.SchemaEditor }),
    () => ({ default: Unavailable }),
  ),
);

/** The fields for a value of a JSON Schema, to go inside a `<form noValidate>`. Its library is loaded on first use. */
export function SchemaForm(props: SchemaFormProps): ReactNode {
  return (
    <Suspense fallback={<Loading label="Loading the form" />}>
      <SchemaEditor {...props} />
    </Suspense>
  );
}

/** May throw `InputError`. */
export function readForm(form: SchemaFormHandle | null): Json {
  if (!form) throw new InputError("The form has not loaded yet.");
  return form.read();
}
