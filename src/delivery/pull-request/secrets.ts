import { UsageError } from '../../../machines/shared/errors.ts';
import { settingsOf } from '../../../machines/shared/select.ts';
import { listOf } from '../../../machines/shared/text.ts';
import type { View } from '../../../machines/shared/view.ts';
import { frozenOf } from '../../run/frozen.ts';
import type { Location } from '../../run/location/location.ts';
import { workspaceOptions } from '../../run/settings/workspace-options.ts';
import { secretsUnder } from '../../workspace/checkout-context.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { outgoingCommits, secretsIn } from '../../workspace/outgoing.ts';
import type { Secrets } from '../../workspace/secrets.ts';

/** The values that the run would mask now, which may be more than it knew of at the time. */
export async function secretsOf(location: Location, view: View, env: NodeJS.ProcessEnv) {
  const options = await workspaceOptions(location, () => settingsOf(view), frozenOf(view), env);
  return secretsUnder(options);
}

/**
 * Refuses to publish a commit that adds a masked value, though a later one took it out again.
 * `shared` is a commit that the remote has.
 */
export async function assertNoSecrets(
  repository: Repository,
  secrets: Secrets,
  push: { remote: string; branch: string; tip: string; shared: string },
): Promise<void> {
  const { remote, branch, tip, shared } = push;
  const commits = await outgoingCommits(repository, tip, [shared], `--remotes=${remote}`);
  const places = await secretsIn(repository, secrets, commits, [shared]);
  if (places.length === 0) return;

  throw new UsageError(
    `Nothing was pushed: the commits of ${branch} hold a masked secret, in ${listOf(places, 10)}. ` +
      '`partitur land` keeps the work on this machine, where you can take the value out. ' +
      `If it is no secret, run \`git push ${remote} ${branch}\`, then \`partitur pr\` again.`,
    { code: 'REFUSED' },
  );
}
