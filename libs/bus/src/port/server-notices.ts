// A server's word that its content has changed, from the executor that heard it to every gateway.
import { type ChangeNotice, SERVER_NOTICES, serverNotice } from "@reprise/contracts";
import type { Signals, Stop } from "./port.ts";

export function announce(signals: Signals, tenant: string, server: string, notice: ChangeNotice): void {
  signals.broadcast(SERVER_NOTICES, tenant, JSON.stringify({ server, notice }));
}

export function listenForNotices(
  signals: Signals,
  tenant: string,
  onNotice: (server: string, notice: ChangeNotice) => void,
): Promise<Stop> {
  return signals.listen(SERVER_NOTICES, (from, payload) => {
    if (from !== tenant) return;
    const { server, notice } = serverNotice.parse(JSON.parse(payload));
    onNotice(server, notice);
  });
}
