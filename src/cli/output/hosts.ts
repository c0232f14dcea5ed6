import type { RunEvent, Status } from '../../index.ts';
import { plain, table } from './text.ts';

/** An event of a cluster, in words. */
export function hostWords(
  event: RunEvent<'run_owned' | 'worker_assigned' | 'worker_lost'>,
): string {
  if (event.type === 'run_owned') return `owned by ${event.owner}`;
  if (event.type === 'worker_lost') return `lost the worker ${event.worker}: ${event.reason}`;

  return `${event.task ? `${event.task} is` : 'checks are'} on the worker ${event.worker}`;
}

/** Where a cluster's run is, for `status`. */
export function hostsText({ hosts }: Status): string | false {
  if (!hosts) return false;

  const rows = hosts.leases.map(({ task, worker, lost }) => [
    task ?? '(checks)',
    lost ? `${worker} (lost)` : worker,
  ]);
  const losses = hosts.lost_workers.map(({ worker, reason, time }) =>
    plain(`Lost the worker ${worker} at ${time}: ${reason}.`),
  );

  return [
    ...(rows.length > 0 ? [table([['LEASE', 'WORKER'], ...rows])] : []),
    ...losses,
    plain(`Owners: ${hosts.owners.join(', ')}`),
  ].join('\n');
}
