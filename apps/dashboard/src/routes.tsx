import type { ComponentType } from "react";
import { createBrowserRouter, Navigate, type RouteObject } from "react-router";
import { CrashedPage, MissingPage } from "./shell/error-pages.tsx";
import { Shell } from "./shell/shell.tsx";
import { Loading } from "./ui/feedback/states.tsx";

/** Each page is fetched when it is first opened. */
function page(path: string, load: () => Promise<ComponentType>): RouteObject {
  return { path, lazy: { Component: load }, HydrateFallback: Loading };
}

const pages: RouteObject[] = [
  { index: true, element: <Navigate to="/runs" replace /> },
  page("approvals", async () => (await import("./pages/approvals/approvals-page.tsx")).ApprovalsPage),
  page("runs", async () => (await import("./pages/run-list/run-list-page.tsx")).RunListPage),
  page("runs/:run", async () => (await import("./pages/run/run-page.tsx")).RunPage),
  page("memory/:section?/:name?", async () => (await import("./pages/memory/memory-page.tsx")).MemoryPage),
  page("chat/:id?", async () => (await import("./pages/chat/chat-page.tsx")).ChatPage),
  page("playground", async () => (await import("./pages/playground/playground-page.tsx")).PlaygroundPage),
  page("settings/:section?", async () => (await import("./pages/settings/settings-page.tsx")).SettingsPage),
  page("sign-in/:server", async () => (await import("./pages/sign-in/sign-in-page.tsx")).SignInPage),
  {
    path: "oauth/callback",
    lazy: () => import("./pages/sign-in/callback-page.tsx"),
    HydrateFallback: Loading,
  },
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
