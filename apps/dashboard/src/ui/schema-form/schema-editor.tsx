import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
// The index of the package imports a validator that generates code.
import Form from "@rjsf/core/lib/components/Form.js";
import { getDefaultFormState, type RJSFSchema } from "@rjsf/utils";
import {
  Component,
  type ReactNode,
  type Ref,
  useEffect,
  useId,
  useImperativeHandle,
  useMemo,
  useRef,
  useState,
} from "react";
import { Button } from "../controls/button.tsx";
import { InputError } from "../controls/parse-json.ts";
import {
  asSource,
  fromFormData,
  isSource,
  type Problem,
  sourceOf,
  toFormData,
  withIntegersAsSource,
} from "./form-data.ts";
import { SchemaField } from "./schema-field.tsx";
import styles from "./schema-form.module.css";
import {
  ArrayFieldItemTemplate,
  ArrayFieldTemplate,
  CyclicSchemaExpandTemplate,
  FieldTemplate,
  ObjectFieldTemplate,
  Problems,
} from "./templates.tsx";
import { branchValidator, problemsOf, withoutPatterns } from "./validation.ts";

const FIELDS = { SchemaField };
const TEMPLATES = {
  FieldTemplate,
  ObjectFieldTemplate,
  ArrayFieldTemplate,
  ArrayFieldItemTemplate,
  CyclicSchemaExpandTemplate,
};
/** An edit must send nothing that the person did not put there. */
const NO_DEFAULTS = {
  emptyObjectFields: "skipDefaults",
  arrayMinItems: { populate: "never" },
  constAsDefaults: "never",
  requiredBooleanDefault: "skip",
} as const;

export interface SchemaFormHandle {
  /** Throws `InputError` if the value does not fit, and leads the person to the field at fault. */
  read(): Json;
}

export interface SchemaFormProps {
  readonly label: string;
  readonly schema: JsonObject;
  /** The schema's defaults, unless given. */
  readonly initial?: Json | undefined;
  readonly autoFocus?: boolean;
  readonly ref: Ref<SchemaFormHandle>;
}

/** The library throws on a schema that it cannot draw. */
class UnlessFaulty extends Component<{ instead: ReactNode; children: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    return this.state.hasFailed ? this.props.instead : this.props.children;
  }
}

function defaultsOf(schema: RJSFSchema): unknown {
  try {
    const behavior = { emptyObjectFields: "skipEmptyDefaults", requiredBooleanDefault: "skip" } as const;
    return getDefaultFormState(branchValidator, schema, undefined, schema, false, behavior);
  } catch {
    return undefined;
  }
}

function check(schema: JsonObject, data: unknown): { value: Json; problems: Problem[] } {
  const { value = schema.properties ? {} : undefined, problems } = fromFormData(data);
  if (problems.length > 0) return { value: null, problems };
  const unfit = problemsOf(schema, value ?? null);
  const isMissing = value === undefined && unfit.length > 0;
  return { value: value ?? null, problems: isMissing ? [{ path: [], message: "This is needed." }] : unfit };
}

const focusFirstIn = (element: Element | null | undefined): void =>
  element?.querySelector<HTMLElement>("input, textarea, select")?.focus();

export function SchemaEditor({ label, schema, initial, autoFocus, ref }: SchemaFormProps): ReactNode {
  const drawn = useMemo(
    () => ({ title: label, ...withoutPatterns(withIntegersAsSource(schema)) }) as RJSFSchema,
    [label, schema],
  );
  const [data, setData] = useState(() => (initial === undefined ? defaultsOf(drawn) : toFormData(initial)));
  const [problems, setProblems] = useState<readonly Problem[]>([]);
  const frame = useRef<HTMLDivElement>(null);
  const id = useId();
  const orThrow = (found: readonly Problem[]): void => {
    setProblems(found);
    const [first] = found;
    if (first) throw new InputError(`${[label, ...first.path].join(" › ")}: ${first.message}`);
  };
  useImperativeHandle(ref, () => ({
    read() {
      const checked = check(schema, data);
      orThrow(checked.problems);
      return checked.value;
    },
  }));
  useEffect(() => focusFirstIn(autoFocus ? frame.current : null), [autoFocus]);
  useEffect(() => focusFirstIn(frame.current?.querySelector("[data-invalid]")), [problems]);

  const switchView = (): void => {
    const { value, problems: unreadable } = fromFormData(data);
    setProblems(unreadable);
    if (unreadable.length === 0) setData(isSource(data) ? toFormData(value) : asSource(sourceOf(data)));
  };
  const formOf = (shown: RJSFSchema): ReactNode => (
    <Form
      tagName="div"
      idPrefix={id}
      schema={shown}
      formData={data}
      onChange={({ formData }) => setData(formData)}
      validator={branchValidator}
      fields={FIELDS}
      templates={TEMPLATES}
      experimental_defaultFormStateBehavior={NO_DEFAULTS}
    >
      {/* Without children it would add a button that submits. */}
      <span hidden />
    </Form>
  );
  const asJson = formOf({ title: label });
  const hasFields = isJsonObject(schema.properties);
  return (
    <div ref={frame} className={styles.form}>
      <Problems value={problems}>
        {hasFields && isSource(data) ? asJson : <UnlessFaulty instead={asJson}>{formOf(drawn)}</UnlessFaulty>}
      </Problems>
      {hasFields && (
        <Button variant="ghost" onClick={switchView}>
          {isSource(data) ? "Edit as a form" : "Edit as JSON"}
        </Button>
      )}
    </div>
  );
}
