import type { Notification, ServerEvent } from "@modelcontextprotocol/server";
import { type ChangeNotice, subscriptions } from "@reprise/contracts";
import { z } from "zod";

export function notificationOf(notice: ChangeNotice): Notification | undefined {
  if (notice.kind === "updated")
    return { method: "notifications/resources/updated", params: { uri: notice.uri } };
  return notice.kind === "ready" ? undefined : { method: `notifications/${notice.kind}/list_changed` };
}

export function eventOf(notice: ChangeNotice): ServerEvent | undefined {
  if (notice.kind === "updated") return { kind: "resource_updated", uri: notice.uri };
  return notice.kind === "ready" ? undefined : { kind: `${notice.kind}_list_changed` };
}

const listenRequest = z.object({
  id: z.union([z.string(), z.number()]),
  method: z.literal("subscriptions/listen"),
  params: z.object({
    notifications: z.object({ resourceSubscriptions: z.array(z.string()).default([]) }),
  }),
});

/** The SDK answers `subscriptions/listen` itself, and does not say which resources it names. */
export function listenIn(message: unknown): { id: string | number; uris: string[] } | undefined {
  if ((message as { method?: unknown } | null)?.method !== "subscriptions/listen") return undefined;
  const { data } = listenRequest.safeParse(message);
  return data && { id: data.id, uris: data.params.notifications.resourceSubscriptions };
}

/** The reply to a `subscriptions/listen` that would pass a limit. */
export function refusalOfListen(id: string | number, uris: readonly string[]): object | undefined {
  const { error } = subscriptions.safeParse({ uris });
  return error && { jsonrpc: "2.0", id, error: { code: -32_602, message: error.issues[0]?.message } };
}
