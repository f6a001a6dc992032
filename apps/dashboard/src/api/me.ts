import { hasRole, type Principal, type Role } from "@reprise/contracts";
import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { get } from "./http.ts";
import { ME } from "./query-client.ts";

export function useMe(): UseQueryResult<Principal> {
  return useQuery({ queryKey: [ME], queryFn: () => get<Principal>("/v1/me"), staleTime: Infinity });
}

export function useHasRole(role: Role): boolean {
  const { data: me } = useMe();
  return me !== undefined && hasRole(me, role);
}
