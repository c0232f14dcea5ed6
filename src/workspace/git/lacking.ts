import type { Repository } from './repository.ts';
import { spawnGit } from './run.ts';

/** Where a run first began, and commits that between them have all the work that it merged. */
export interface History {
  origin: string;
  commits: string[];
}

/**
 * What `head` lacks, beside the run's commits since its base. A catch-up with a branch that has the
 * run's work puts that work behind the base.
 */
export async function lackedBy(
  { root }: Repository,
  head: string | null,
  { base, tip, history }: { base: string; tip: string; history: History },
): Promise<{ earlierWork: boolean; otherCommits: boolean }> {
  const lacked = async (revisions: string[], ...flags: string[]) => {
    const input = [...revisions, ...(head ? [`^${head}`] : [])].join('\n');
    const args = ['rev-list', '--no-merges', '--ignore-missing', ...flags, '--stdin'];
    return new Set((await spawnGit(root, args, { input })).stdout.match(/\w+/g));
  };
  const [teams, untilBase, sinceBase] = await Promise.all([
    lacked([...history.commits, `^${history.origin}`], '--grep=^Partitur-Task: '),
    lacked([base]),
    lacked([tip, `^${base}`]),
  ]);

  return {
    earlierWork: [...teams].some((commit) => !sinceBase.has(commit)),
    otherCommits: [...untilBase].some((commit) => !teams.has(commit)),
  };
}
