import { useEffect, useState } from "react";
import { useLocation, useNavigate } from "react-router";
import { type Draft, FIRST_DRAFT } from "../../features/runs/draft.ts";

/** In the tab's own storage, which signing out clears: a program may hold secrets. */
const STORAGE_KEY = "reprise.draft";

function savedDraft(): Draft {
  return { ...FIRST_DRAFT, ...(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}") as Partial<Draft>) };
}

/** Starts from the draft that another page sent along, or else from the last one. */
export function useDraft(): [Draft, (change: Partial<Draft>) => void] {
  const sent = useLocation().state as Draft | null;
  const navigate = useNavigate();
  const [draft, setDraft] = useState(() => sent ?? savedDraft());
  useEffect(() => {
    // Otherwise a reload would bring it back over what has been typed since.
    if (sent) void navigate(".", { replace: true });
  }, [sent, navigate]);
  useEffect(() => {
    try {
      sessionStorage.setItem(STORAGE_KEY, JSON.stringify(draft));
    } catch {
      // One too large to store can still be run.
    }
  }, [draft]);
  return [draft, (change) => setDraft((last) => ({ ...last, ...change }))];
}
