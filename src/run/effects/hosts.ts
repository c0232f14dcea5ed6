import { at } from '../../../machines/shared/addresses.ts';
import type { StateOf } from '../../../machines/shared/charts.ts';
import { send } from '../../../machines/shared/outbox.ts';
import { hostRequestsOf } from '../../../machines/shared/select.ts';
import { stateOf } from '../../../machines/shared/view.ts';
import { HostsRefusedError } from '../../workspace/workspace.ts';
import type { EffectContext } from './context.ts';

/**
 * Does work that runs set-up. While that fails for want of a host, it reports the host to the
 * charts, waits for their decision and tries again. It rejects once every such host is denied.
 */
export async function askingForHosts<Result>(
  { view, tell, nextRecord, signal }: EffectContext,
  work: () => Promise<Result>,
): Promise<Result> {
  const is = (state: StateOf<'approval'>) => (host: string) =>
    hostRequestsOf(view, host).some((request) => stateOf(request) === state);

  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof HostsRefusedError) || signal.aborted) throw error;

      const { hosts } = error;
      await tell(hosts.map((host) => send(at.run, { type: 'HOST_REFUSED', host })));
      while (hosts.some(is('pending'))) await nextRecord(signal);
      if (hosts.every(is('denied'))) throw error;
    }
  }
}
