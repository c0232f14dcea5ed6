import { AS_CHANGES, changesIn } from './git/changes.ts';
import type { Repository } from './git/repository.ts';
import { gitArgv, spawnArgv, spawnGit } from './git/run.ts';
import { Leaks } from './leaks.ts';
import { MASK, type Secrets } from './secrets.ts';

/** What a push would take along, and the masked values in it. */

export interface Commit {
  id: string;
  parents: string[];
  message: string;
}

const ABSENT = { mode: '000000', id: '' };

const isSecret = (value: string) => value !== MASK;

/** The commits up to `tip`, less the `known` ones and those that a flag such as `--remotes=NAME` selects. */
export async function outgoingCommits(
  { root }: Repository,
  tip: string,
  known: string[],
  remoteRefs: string,
): Promise<Commit[]> {
  const { stdout } = await spawnGit(
    root,
    [
      ...['rev-list', '--no-commit-header', '--format=%x00%H %P%n%B'],
      ...['--ignore-missing', '--stdin', '--not', remoteRefs],
    ],
    { input: [tip, ...known.map((id) => `^${id}`)].join('\n') },
  );

  return stdout
    .split('\0')
    .slice(1)
    .map((text) => {
      const [header = '', ...lines] = text.split('\n');
      const [id = '', ...parents] = header.trim().split(' ');
      return { id, parents, message: lines.join('\n') };
    });
}

/**
 * The files and messages of these commits that have a masked value. One that a later commit removes
 * would still be pushed, so each commit counts. A value is no secret from a remote that has it in a
 * commit which these build on, or in one of `pushed`.
 */
export async function secretsIn(
  repository: Repository,
  secrets: Secrets,
  commits: Commit[],
  pushed: [string, ...string[]],
): Promise<string[]> {
  if (secrets.isEmpty || commits.length === 0) return [];

  const diff = ['diff-tree', '--stdin', '-r', '--root', '--no-commit-id', ...AS_CHANGES];
  const input = commits.map(({ id, parents }) => `${[id, ...parents.slice(0, 1)].join(' ')}\n`);
  const asRaw = { input: input.join(''), encoding: 'latin1' } as const;
  const { stdout } = await spawnArgv(repository.root, gitArgv(diff), asRaw);
  // A file's earlier version excuses nothing, since it may be among these commits too.
  let changes = changesIn(stdout).map((change) => ({ ...change, before: ABSENT }));

  const ids = new Set(commits.map(({ id }) => id));
  const parents = commits.flatMap((commit) => commit.parents).filter((id) => !ids.has(id));

  for (const holder of new Set([...parents, ...pushed])) {
    const leaks = await new Leaks(repository, secrets).among(changes, holder, repository.root);
    changes = leaks.filter(({ values }) => [...values].some(isSecret)).map(({ change }) => change);
    if (changes.length === 0) break;
  }

  return [
    ...new Set(changes.map(({ path }) => secrets.mask(path))),
    ...commits
      .filter(({ message }) => secrets.valuesIn(message).some(isSecret))
      .map(({ id }) => `the message of ${id.slice(0, 8)}`),
  ];
}
