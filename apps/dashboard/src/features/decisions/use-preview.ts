import type { Decision, Preview } from "@reprise/contracts";
import { canPreview } from "@reprise/review";
import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { type RefObject, useEffect, useState } from "react";
import { useIsVisible } from "../../api/following.ts";
import { path, post } from "../../api/http.ts";
import { useDebounced } from "../../ui/controls/use-debounced.ts";

/** A card that is only scrolled past is on screen for less. */
const LOOK_MS = 150;

function useIsLookedAt(element: RefObject<Element | null>): boolean {
  const [isOnScreen, setOnScreen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setOnScreen(entries.at(-1)!.isIntersecting));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return useDebounced(useIsVisible() && isOnScreen, LOOK_MS);
}

interface PreviewOptions {
  readonly card: RefObject<Element | null>;
  readonly mayAnswer: boolean;
}

/** A preview makes real reads, so it is asked for only once somebody looks. It then stays as they saw it. */
export function usePreview(
  run: string,
  decision: Decision,
  { card, mayAnswer }: PreviewOptions,
): UseQueryResult<Preview> {
  const isLookedAt = useIsLookedAt(card);
  return useQuery({
    queryKey: ["preview", run, decision.id],
    queryFn: ({ signal }) =>
      post<Preview>(path`/v1/runs/${run}/decisions/${decision.id}/preview`, undefined, { signal }),
    enabled: isLookedAt && mayAnswer && canPreview(decision),
    staleTime: Infinity,
    gcTime: 0,
  });
}
