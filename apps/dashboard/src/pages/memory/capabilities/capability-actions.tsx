import type { CapabilityChange, CapabilityView } from "@reprise/contracts";
import { Pencil, Power, Timer, Trash2 } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { path, request } from "../../../api/http.ts";
import { Button } from "../../../ui/controls/button.tsx";
import { Field } from "../../../ui/controls/field.tsx";
import { type FieldText, FormDialog } from "../../../ui/dialogs/form-dialog.tsx";
import { Notice } from "../../../ui/feedback/states.tsx";

interface ActionProps {
  readonly capability: CapabilityView;
  readonly onClose: () => void;
}

function ChangeDialog(props: Omit<ComponentProps<typeof FormDialog>, "invalidates">): ReactNode {
  return <FormDialog {...props} invalidates={["memory"]} />;
}

function change({ name }: CapabilityView, body: CapabilityChange): Promise<unknown> {
  return request("PATCH", path`/v1/capabilities/${name}`, { body });
}

function Edit({ capability, onClose }: ActionProps): ReactNode {
  const save = (field: FieldText): Promise<unknown> => {
    const changed = (key: "name" | "intent"): string | undefined =>
      field(key) === capability[key] ? undefined : field(key);
    return change(capability, { name: changed("name"), intent: changed("intent") });
  };
  return (
    <ChangeDialog title="Edit the capability" submitLabel="Save" onSubmit={save} onClose={onClose}>
      <Field label="Name" hint="Programs call it by this name.">
        <input name="name" required defaultValue={capability.name} />
      </Field>
      <Field label="Intent" hint="Searches find it by this.">
        <textarea name="intent" required rows={2} defaultValue={capability.intent} />
      </Field>
    </ChangeDialog>
  );
}

function Cache({ capability, onClose }: ActionProps): ReactNode {
  const { cache, neverCached } = capability;
  const save = (field: FieldText): Promise<unknown> => {
    const ttlMs = Math.round(Number(field("seconds")) * 1000);
    const invalidationTriggers = field("triggers")
      .split(",")
      .map((tool) => tool.trim())
      .filter(Boolean);
    return change(capability, { cache: ttlMs > 0 ? { ttlMs, invalidationTriggers } : null });
  };
  return (
    <ChangeDialog title="Cache its results" submitLabel="Save" onSubmit={save} onClose={onClose}>
      {neverCached && <Notice tone="warning">Nothing will be cached, because {neverCached}.</Notice>}
      <Field label="Seconds to keep a result" hint="Leave it empty to cache nothing.">
        <input name="seconds" type="number" min={0} step="any" defaultValue={cache && cache.ttlMs / 1000} />
      </Field>
      <Field
        label="Tools that discard the results"
        hint="Separated by commas. Writes to the servers that it reads always do."
      >
        <input
          name="triggers"
          placeholder="server:tool"
          defaultValue={cache?.invalidationTriggers.join(", ")}
        />
      </Field>
    </ChangeDialog>
  );
}

function Enable({ capability, onClose }: ActionProps): ReactNode {
  const enable = (): Promise<unknown> => change(capability, { status: "active" });
  return (
    <ChangeDialog
      title={`Enable ${capability.name}?`}
      submitLabel="Enable"
      onSubmit={enable}
      onClose={onClose}
    >
      <p>Searches will find it again. Its tools are accepted as they are now.</p>
    </ChangeDialog>
  );
}

function Disable({ capability, onClose }: ActionProps): ReactNode {
  const disable = (): Promise<unknown> => change(capability, { status: "disabled" });
  return (
    <ChangeDialog
      title={`Disable ${capability.name}?`}
      submitLabel="Disable"
      onSubmit={disable}
      onClose={onClose}
    >
      <p>Nothing can find or call it until it is enabled again.</p>
    </ChangeDialog>
  );
}

function Delete({ capability: { name }, onClose }: ActionProps): ReactNode {
  const navigate = useNavigate();
  const remove = async (): Promise<void> => {
    await request("DELETE", path`/v1/capabilities/${name}`);
    await navigate("/memory/capabilities", { replace: true });
  };
  return (
    <ChangeDialog
      title={`Delete ${name}?`}
      submitLabel="Delete"
      isDangerous
      onSubmit={remove}
      onClose={onClose}
    >
      <p>
        Programs that call it will fail. New runs can teach it again; to prevent that, disable it instead.
      </p>
    </ChangeDialog>
  );
}

const DIALOGS = { Edit, Cache, Enable, Disable, Delete };

export function CapabilityActions({ capability }: { capability: CapabilityView }): ReactNode {
  const [action, setAction] = useState<keyof typeof DIALOGS>();
  const Open = action && DIALOGS[action];
  return (
    <>
      <Button icon={Pencil} onClick={() => setAction("Edit")}>
        Edit
      </Button>
      <Button icon={Timer} onClick={() => setAction("Cache")}>
        Cache
      </Button>
      {capability.status !== "active" && (
        <Button icon={Power} onClick={() => setAction("Enable")}>
          Enable
        </Button>
      )}
      {capability.status !== "disabled" && (
        <Button icon={Power} onClick={() => setAction("Disable")}>
          Disable
        </Button>
      )}
      <Button variant="danger" icon={Trash2} onClick={() => setAction("Delete")}>
        Delete
      </Button>
      {Open && <Open capability={capability} onClose={() => setAction(undefined)} />}
    </>
  );
}
