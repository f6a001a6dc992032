import type { CapabilityParameter, CapabilityView } from "@reprise/contracts";
import type { Json, JsonObject } from "@reprise/util/json";
import { SquareTerminal } from "lucide-react";
import { type ReactNode, useMemo, useRef, useState } from "react";
import { useNavigate } from "react-router";
import type { Draft } from "../../../features/runs/draft.ts";
import { Button } from "../../../ui/controls/button.tsx";
import { FormDialog } from "../../../ui/dialogs/form-dialog.tsx";
import { readForm, SchemaForm, type SchemaFormHandle } from "../../../ui/schema-form/schema-form.tsx";

/** `type` is one that `typeOfValue` gives, or a union of them. */
function schemaOfType(type: string): JsonObject {
  if (type.includes(" | ")) return { anyOf: type.split(" | ").map(schemaOfType) };
  if (type.endsWith("[]")) return { type: "array", items: schemaOfType(type.slice(0, -2)) };
  return type === "unknown" ? {} : { type };
}

function schemaOf(parameters: readonly CapabilityParameter[]): JsonObject {
  return {
    type: "object",
    properties: Object.fromEntries(parameters.map(({ name, type }) => [name, schemaOfType(type)])),
    required: parameters.filter(({ optional }) => !optional).map(({ name }) => name),
  };
}

function defaultsOf(parameters: readonly CapabilityParameter[]): JsonObject {
  return Object.fromEntries(
    parameters.flatMap((one) => (one.default === undefined ? [] : [[one.name, one.default]])),
  );
}

/** Asks for a capability's arguments, and takes a call with them to the playground. */
export function TryIt({ capability }: { capability: CapabilityView }): ReactNode {
  const { name, intent, status, parameters } = capability;
  const [isAsking, setAsking] = useState(false);
  const form = useRef<SchemaFormHandle>(null);
  const schema = useMemo(() => schemaOf(parameters), [parameters]);
  const navigate = useNavigate();
  const openPlayground = async (args: Json): Promise<void> => {
    const code = `return await capabilities.${name}(args);\n`;
    await navigate("/playground", {
      state: { code, args: JSON.stringify(args, null, 2), intent } satisfies Draft,
    });
  };
  return (
    <>
      <Button
        icon={SquareTerminal}
        disabled={status === "disabled"}
        onClick={() => (parameters.length > 0 ? setAsking(true) : openPlayground({}))}
      >
        Try it
      </Button>
      {isAsking && (
        <FormDialog
          title={`Try ${name}`}
          submitLabel="Open in the playground"
          noValidate
          onSubmit={() => openPlayground(readForm(form.current))}
          onClose={() => setAsking(false)}
        >
          <SchemaForm
            ref={form}
            label="Arguments"
            schema={schema}
            initial={defaultsOf(parameters)}
            autoFocus
          />
        </FormDialog>
      )}
    </>
  );
}
