import { join } from 'node:path';
import { UsageError } from '../../../machines/shared/errors.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import { clip, listOf } from '../../../machines/shared/text.ts';
import type { Beginning } from '../../run/beginning.ts';
import { workspaceOptions } from '../../run/settings/workspace-options.ts';
import { repositoryKey } from '../../store/home.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { createLocalWorkspace, type LocalWorkspace } from '../../workspace/local-workspace.ts';
import { withAdvice } from '../../workspace/set-up-failure.ts';
import type { CheckResult } from '../../workspace/workspace.ts';
import { failuresOnly } from '../failures.ts';
import { withTemporaryWorktrees } from '../temporary-worktrees.ts';

interface Trial {
  repository: Repository;
  home: string;
  beginning: Beginning;
  settings: Settings;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

function whyItFails(
  { beginning, settings }: Trial,
  { output, advice, tests }: CheckResult,
): string {
  const cause = `The check \`${settings.check}\` fails on ${beginning.base.slice(0, 8)}. ${advice ?? ''}`;
  const failing = tests?.failures ?? [];

  return [
    cause.trimEnd(),
    clip(failuresOnly(output), 8_000),
    ...(failing.length > 0
      ? [
          `Failing: ${listOf(failing, 20)}`,
          'A run can still start. These tests may go on failing, and no others.',
        ]
      : []),
  ].join('\n');
}

async function faultIn(workspace: LocalWorkspace, trial: Trial): Promise<string | undefined> {
  const { beginning, settings, signal } = trial;
  const { setup, check, checkTimeoutMs: timeoutMs } = settings;

  const [result = { passed: false, cannotRun: false, output: '' }] = await workspace.check(
    beginning.base,
    [check ?? 'true'],
    setup,
    signal,
    { timeoutMs },
  );
  if (result.cannotRun) return withAdvice(result);
  if (!result.passed) return whyItFails(trial, result);
  return setup ? workspace.troubleBeyondBase(setup, signal) : undefined;
}

/** Runs the set-up and the check on the base, in the workspace that a run would have. Throws what fails. */
export async function tryCommands(trial: Trial): Promise<void> {
  const { repository, home, beginning, settings, env } = trial;
  // One folder for the repository, so that a trial which was killed is cleared by the next.
  const directory = join(home, 'doctor', repositoryKey(repository.commonDir));
  const location = { id: 'doctor', repository, home, directory };
  const whenBusy = 'Another `partitur doctor --check` is at work in this repository. Wait for it.';

  const fault = await withTemporaryWorktrees(location, whenBusy, async () => {
    const workspace = createLocalWorkspace(
      await workspaceOptions(location, () => settings, { copyIncludes: true, beginning }, env),
    );
    return faultIn(workspace, trial).finally(() => workspace.close());
  });
  if (fault) throw new UsageError(fault, { code: 'CHECK_FAILED' });
}
