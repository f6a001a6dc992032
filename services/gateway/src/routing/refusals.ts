import { HttpException, NotFoundException } from "@nestjs/common";
import { NoReplyError } from "@reprise/bus";
import { RefusedError } from "@reprise/contracts";

/** All that a caller is told of a fault. */
export const INTERNAL_ERROR = "Reprise failed. Its log has the cause.";

/** Nothing for a fault of Reprise's own. */
export function asRefusal(error: unknown): RefusedError | undefined {
  if (error instanceof RefusedError) return error;
  if (error instanceof NoReplyError) {
    return new RefusedError("unavailable", `${error.message} That service is starting, busy or down.`);
  }
  if (error instanceof NotFoundException) {
    return new RefusedError(
      "not_found",
      "No route has this method and path. /v1/openapi.json lists them all.",
    );
  }
  if (error instanceof HttpException && error.getStatus() < 500) {
    return new RefusedError("invalid_request", `${error.message}.`);
  }
  return undefined;
}
