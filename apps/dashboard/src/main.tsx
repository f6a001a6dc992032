import "./shell/no-eval.ts";
import "./styles/tokens.css";
import "./styles/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { RouterProvider } from "react-router";
import { queryClient } from "./api/query-client.ts";
import { router } from "./routes.tsx";
import { resumeSession } from "./session/session.ts";
import { applyTheme, savedTheme } from "./shell/theme.ts";
import { watchControls } from "./ui/controls/input-guard.ts";

applyTheme(savedTheme());
watchControls();

// Not a top-level await: lazy pages import this chunk, and would wait for it.
void resumeSession().then(() =>
  createRoot(document.querySelector("#root")!).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <RouterProvider router={router} />
      </QueryClientProvider>
    </StrictMode>,
  ),
);
