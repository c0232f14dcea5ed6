import { UsageError } from '../../../machines/shared/errors.ts';
import { settingsOf } from '../../../machines/shared/select.ts';
import { listOf } from '../../../machines/shared/text.ts';
import type { View } from '../../../machines/shared/view.ts';
import { frozenOf } from '../../run/frozen.ts';
import type { Location } from '../../run/location.ts';
import { workspaceOptions } from '../../run/workspace-options.ts';
import { secretsUnder } from '../../workspace/checkout-context.ts';
import { AS_CHANGES, changesIn } from '../../workspace/git/changes.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { gitArgv, spawnArgv, spawnGit } from '../../workspace/git/run.ts';
import { Leaks } from '../../workspace/leaks.ts';
import { MASK, type Secrets } from '../../workspace/secrets.ts';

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
  if (secrets.isEmpty) return;

  const { root } = repository;
  const { remote, branch, tip, shared } = push;
  const range = [tip, '--not', shared, `--remotes=${remote}`, '--'];
  const [commits, log] = await Promise.all([
    spawnGit(root, ['rev-list', ...range]),
    spawnGit(root, ['rev-list', '--format=%B', ...range]),
  ]);
  const diff = ['diff-tree', '--stdin', '-r', '-m', '--root', '--no-commit-id', ...AS_CHANGES];
  const raw = await spawnArgv(root, gitArgv(diff), { input: commits.stdout, encoding: 'latin1' });

  const leaks = await new Leaks(repository, secrets).among(changesIn(raw.stdout), shared, root);
  const files = leaks
    .filter(({ values }) => [...values].some((value) => value !== MASK))
    .map(({ change }) => secrets.mask(change.path));
  const places = [
    ...new Set(files),
    ...(secrets.mask(log.stdout) === log.stdout ? [] : ['a commit message']),
  ];
  if (places.length === 0) return;

  throw new UsageError(
    `Nothing was pushed: the commits of ${branch} hold a masked secret, in ${listOf(places, 10)}. ` +
      '`partitur land` keeps the work on this machine, where you can take the value out. ' +
      `If it is no secret, run \`git push ${remote} ${branch}\`, then \`partitur pr\` again.`,
    { code: 'REFUSED' },
  );
}
