import { type Answer, callablesOf, type ToolListing } from "@reprise/contracts";
import { isJsonObject } from "@reprise/util/json";
import { type ReactNode, useRef } from "react";
import { useGet } from "../../api/use-get.ts";
import { InputError } from "../../ui/controls/parse-json.ts";
import { Loading } from "../../ui/feedback/states.tsx";
import { readForm, SchemaForm, type SchemaFormHandle } from "../../ui/schema-form/schema-form.tsx";
import { AnswerForm, type FormProps, Reason, reasonIn } from "./answer-form.tsx";
import { CallList, CALLS_AT_FIRST } from "./call-list.tsx";

const ANY_ARGUMENTS = { type: "object" };

export function EditForm({ decision: { calls = [] }, ...rest }: FormProps): ReactNode {
  const listing = useGet<ToolListing>("settings", "/v1/tools");
  const tools = listing.data?.servers.flatMap(callablesOf);
  const forms = useRef<(SchemaFormHandle | null)[]>([]);
  const labelOf = (index: number): string =>
    calls.length > 1 ? `Arguments of call ${index + 1}` : "Arguments";
  const read = (form: FormData): Answer => ({
    action: "approve",
    args: calls.map(({ args }, index) => {
      const fields = forms.current[index] ?? null;
      const edited = fields || index < CALLS_AT_FIRST ? readForm(fields) : args;
      if (!isJsonObject(edited)) throw new InputError(`${labelOf(index)}: they must be an object.`);
      return edited;
    }),
    reason: reasonIn(form),
  });
  return (
    <AnswerForm {...rest} noValidate submitLabel="Approve as edited" read={read}>
      {listing.isPending ? (
        <Loading label="Loading the form" />
      ) : (
        <CallList calls={calls}>
          {({ id, tool, args }, index) => (
            <SchemaForm
              key={id}
              ref={(fields) => void (forms.current[index] = fields)}
              label={labelOf(index)}
              schema={tools?.find((one) => one.id === tool)?.inputSchema ?? ANY_ARGUMENTS}
              initial={args}
              autoFocus={index === 0}
            />
          )}
        </CallList>
      )}
      <Reason />
    </AnswerForm>
  );
}
