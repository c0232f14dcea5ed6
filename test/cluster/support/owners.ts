import { openCluster } from '../../../src/cluster/cluster.ts';
import { clusterSettings } from '../../../src/cluster/settings.ts';

/** Makes the next owner's workspace and branch, as a run with these variables would. */
export function ownersWith(env) {
  const settings = { remote: env.PARTITUR_REMOTE, ...clusterSettings(env) };

  return async ({ epoch, ...options }) =>
    (await openCluster(options.repository, settings)).openWorkspace(options, epoch);
}
