import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../machines/shared/errors.ts';
import { headline } from '../../machines/shared/text.ts';
import { type CheckoutOptions, createCheckoutContext } from './checkout-context.ts';
import type { UsedFilter } from './git/filters.ts';
import { fields, spawnGit } from './git/run.ts';
import { BrokenWorktreeError } from './git/worktree-git.ts';
import { removeTree } from './remove-tree.ts';

/** Enough of a filter's files that one is in the commit, and not only in the user's index. */
const SAMPLES = 50;

/** Takes one file through each required filter and back, as a run would, or refuses the run. */
export async function assertFiltersWork(
  filters: UsedFilter[],
  commit: string,
  { repository, sandbox, home }: Pick<CheckoutOptions, 'repository' | 'sandbox'> & { home: string },
): Promise<void> {
  const required = filters.filter(({ isRequired }) => isRequired);
  if (required.length === 0) return;

  mkdirSync(home, { recursive: true, mode: 0o700 });
  const directory = mkdtempSync(join(home, 'filters-'));
  const context = createCheckoutContext({
    repository,
    directory,
    sandbox,
    maxHeavy: 1,
    copyIncludes: false,
  });

  const trial = context.onTrial(async ({ worktree }) => {
    await worktree.create(commit);

    for (const { name, files } of required) {
      const listing = ['--literal-pathspecs', 'ls-tree', '-z', '--name-only', commit, '--'];
      const [file] = fields(
        (await spawnGit(repository.root, [...listing, ...files.slice(0, SAMPLES)])).stdout,
      );
      if (!file) continue;

      const there = ['checkout-index', '--force', '--', file];
      const back = ['--literal-pathspecs', 'add', '--renormalize', '--', file];
      await worktree.run([['read-tree', commit], there, back]).catch(async (error) => {
        if (!(error instanceof BrokenWorktreeError)) throw error;
        throw refusal(name, file, error, await context.shell.isSandboxed());
      });
    }
  });
  await trial.finally(() => removeTree(directory));
}

function refusal(name: string, file: string, error: unknown, isSandboxed: boolean): UsageError {
  const remedy = isSandboxed
    ? 'It runs in the sandbox, with no network and no home folder. If it needs those, pass `--sandbox off`.'
    : 'See that it works in a worktree that `git worktree add` makes.';
  const output = headline(messageOf(error).replace(/^git failed in .*?: /, ''), 500);

  return new UsageError(
    `The git filter "${name}", which ${file} needs, fails in a worktree. ${remedy}\n${output}`,
    { code: 'GIT_STATE' },
  );
}
