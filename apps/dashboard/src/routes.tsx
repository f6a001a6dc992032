import type { ComponentType } from "react";
import { createBrowserRouter, Navigate, type RouteObject } from "react-router";
import { CrashedPage, MissingPage } from "./shell/lost-pages.tsx";
import { Shell } from "./shell/shell.tsx";
import { Loading } from "./ui/states.tsx";

/** Each page is fetched when it is first opened. */
export function page(path: string, load: () => Promise<ComponentType>): RouteObject {
  return { path, lazy: { Component: load }, HydrateFallback: Loading };
}

const pages: RouteObject[] = [
  { index: true, element: <Navigate to="/runs" replace /> },
  page("approvals", async () => (await import("./approvals/approvals-page.tsx")).ApprovalsPage),
  page("runs", async () => (await import("./runs/run-list-page.tsx")).RunListPage),
  page("runs/:run", async () => (await import("./runs/run-page.tsx")).RunPage),
  page("memory/:section?/:name?", async () => (await import("./memory/memory-page.tsx")).MemoryPage),
  page("chat/:id?", async () => (await import("./chat/chat-page.tsx")).ChatPage),
  page("playground", async () => (await import("./playground/playground-page.tsx")).PlaygroundPage),
  page("settings/:section?", async () => (await import("./settings/settings-page.tsx")).SettingsPage),
  { path: "*", Component: MissingPage },
];

export const router = createBrowserRouter(
  [
    {
      Component: Shell,
      ErrorBoundary: CrashedPage,
      children: [{ ErrorBoundary: CrashedPage, children: pages }],
    },
  ],
  { basename: "/ui" },
);
