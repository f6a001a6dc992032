import type { ReactNode } from "react";
import { Link } from "react-router";
import { path } from "../../api/http.ts";
import { shortId } from "./run-name.ts";

export function RunLink({ id }: { id: string }): ReactNode {
  return <Link to={path`/runs/${id}`}>run {shortId(id)}</Link>;
}
