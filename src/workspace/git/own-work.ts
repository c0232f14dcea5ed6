import { changesBetween } from './compare.ts';
import { mergeWork } from './merge-work.ts';
import type { Repository } from './repository.ts';
import type { Staged } from './stage.ts';

export type OwnWork = Staged & { base: string };

/**
 * What an agent answers for in a worktree, and the commit or tree that it counts from. That of a
 * catch-up task also holds `given`, the user's commit, which no rule for agents may take out.
 */
export async function ownWork(
  repository: Repository,
  { base, given }: { base: string; given?: string | undefined },
  staged: Staged,
): Promise<OwnWork> {
  if (!given) return { ...staged, base };

  const { tree } = await mergeWork(repository, given, base);
  return { ...staged, base: tree, changes: await changesBetween(repository, tree, staged.tree) };
}
