import { type Handler, serveControl } from '../control-socket.ts';
import type { Location } from '../location/location.ts';

export interface Listener {
  close(): Promise<unknown>;
}

/** Takes the user's commands from other processes: on this host, and in a cluster from any. */
export async function listen(
  { id, directory, cluster }: Location,
  epoch: number | undefined,
  handle: Handler,
): Promise<Listener> {
  const socket = await serveControl(directory, handle);
  const relay = cluster?.relay(id)?.serve(epoch ?? 0, handle);
  return { close: () => Promise.all([socket.close(), relay?.close()]) };
}
