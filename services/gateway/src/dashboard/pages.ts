// Serves the built dashboard. Its files hold no data, so they need no key.
import type { NestExpressApplication } from "@nestjs/platform-express";
import { RefusedError } from "@reprise/contracts";
import { builtFile } from "@reprise/util/package-files";
import type { NextFunction, Request, Response } from "express";

const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser itself refuses to turn any string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  "content-security-policy": CONTENT_POLICY.join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "permissions-policy": "camera=(), geolocation=(), microphone=(), payment=()",
  // With "no-referrer", browsers would send the page's own requests with the origin "null".
  "referrer-policy": "same-origin",
  "x-frame-options": "DENY",
};

/** An asset's name holds a digest of its content. */
const ASSET_CACHING = "public, max-age=31536000, immutable";
const TOP_FILE = /^\/[\w-]+\.\w+$/;

function sendPage(request: Request, response: Response, next: NextFunction): void {
  if (request.method !== "GET" && request.method !== "HEAD") return next();
  const isAsset = request.path.startsWith("/assets/");
  // The page finds its own way from the address, so every address that names no file gets the same one.
  const name = isAsset || TOP_FILE.test(request.path) ? request.path : "index.html";
  const headers = { ...HEADERS, ...(isAsset && { "cache-control": ASSET_CACHING }) };
  response.sendFile(name, { root: builtFile("dashboard"), headers, acceptRanges: false }, (error) => {
    if (!error || response.headersSent) return;
    next(new RefusedError("not_found", "The dashboard has no such file."));
  });
}

export function serveDashboard(app: NestExpressApplication): void {
  const express = app.getHttpAdapter().getInstance();
  express.get("/", (_request, response) => response.redirect("/ui/"));
  express.get(/^\/ui$/, (_request, response) => response.redirect("/ui/"));
  express.use("/ui", sendPage);
}
