import { hostRequestsOf } from '../../../machines/facts/select.ts';
import { at } from '../../../machines/vocabulary/addresses.ts';
import { send } from '../../../machines/vocabulary/outbox.ts';
import { stateOf } from '../../../machines/vocabulary/view.ts';
import { HostsRefusedError } from '../../workspace/workspace.ts';
import type { Performance } from './services.ts';

/**
 * Does work that runs set-up. While that fails for want of a host, it reports the host to the
 * charts, waits for their decision and tries again. It rejects once every such host is denied.
 */
export async function askingForHosts<Result>(
  { view, tell, nextCommit, signal }: Performance,
  work: () => Promise<Result>,
): Promise<Result> {
  const is = (state: string) => (host: string) =>
    hostRequestsOf(view, host).some((request) => stateOf(request) === state);

  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof HostsRefusedError) || signal.aborted) throw error;

      const { hosts } = error;
      await tell(hosts.map((host) => send(at.run, { type: 'HOST_REFUSED', host })));
      while (hosts.some(is('pending'))) await nextCommit(signal);
      if (hosts.every(is('denied'))) throw error;
    }
  }
}
