import { join } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import { clip } from '../../../machines/shared/text.ts';
import type { Beginning } from '../../run/beginning.ts';
import { workspaceOptions } from '../../run/settings/workspace-options.ts';
import { makePrivateDirectory } from '../../store/disk.ts';
import { repositoryKey } from '../../store/home.ts';
import { acquireLock, OwnedError } from '../../store/lock.ts';
import { clean } from '../../workspace/clean.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { createLocalWorkspace } from '../../workspace/local-workspace.ts';
import { withAdvice } from '../../workspace/set-up-failure.ts';

interface Trial {
  repository: Repository;
  home: string;
  beginning: Beginning;
  settings: Settings;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

/** Runs the set-up and the check on the base, in the workspace that a run would have. Throws what fails. */
export async function tryCommands({
  repository,
  home,
  beginning,
  settings,
  env,
  signal,
}: Trial): Promise<void> {
  // One folder for the repository, so that a trial which was killed is cleared by the next.
  const directory = join(home, 'doctor', repositoryKey(repository.commonDir));
  makePrivateDirectory(directory);
  const release = await acquireLock(directory).catch((error) => {
    if (!(error instanceof OwnedError)) throw error;
    throw new UsageError(
      'Another `partitur doctor --check` is at work in this repository. Wait for it.',
      { code: 'OWNED' },
    );
  });
  const clear = () => clean({ repository, directory, discard: true, dryRun: false });
  await clear();

  const location = { id: 'doctor', repository, home, directory };
  const workspace = createLocalWorkspace(
    await workspaceOptions(location, () => settings, { copyIncludes: true, beginning }, env),
  );

  try {
    const { setup, check } = settings;
    const [result] = await workspace.check(beginning.base, [check ?? 'true'], setup, signal, {
      timeoutMs: settings.checkTimeoutMs,
    });
    if (result?.cannotRun) throw new UsageError(withAdvice(result), { code: 'CHECK_FAILED' });
    if (!result?.passed) {
      const cause = `The check \`${check}\` fails on ${beginning.base.slice(0, 8)}. ${result?.advice ?? ''}`;
      throw new UsageError(`${cause.trimEnd()}\n${clip(result?.output.trimEnd() ?? '', 8_000)}`, {
        code: 'CHECK_FAILED',
      });
    }

    const trouble = setup && (await workspace.troubleBeyondBase(setup, signal));
    if (trouble) throw new UsageError(trouble, { code: 'CHECK_FAILED' });
  } finally {
    await workspace.close();
    await clear().finally(release);
  }
}
