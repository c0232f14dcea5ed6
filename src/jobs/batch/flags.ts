import type { Repository } from '../../workspace/git/repository.ts';
import { fields, spawnGit } from '../../workspace/git/run.ts';

/** Files whose change can make a check pass without the work being right. The first match counts. */
const KINDS = [
  ['snapshot', /\.(snap|snapshot|golden|ambr)$|(^|\/)(__snapshots__|snapshots|testdata|golden)\//i],
  [
    'CI',
    /^\.(github\/(workflows|actions)|circleci|buildkite|husky)\/|(^|\/)(\.gitlab-ci\.yml|\.travis\.yml|Jenkinsfile|(azure|bitbucket)-pipelines\.ya?ml)$/,
  ],
  [
    'test',
    /(^|\/)(tests?|specs?|__tests__|__mocks__|e2e)\/|[._-](tests?|spec)\.\w+$|(^|\/)(test_[^/]*|conftest)\.py$|[a-z]Tests?\.\w+$/,
  ],
  [
    'check settings',
    /(^|\/)((jest|vitest|playwright|cypress|eslint)\.config\.\w+|\.(mocharc|eslintrc)[.\w]*|(pytest|tox)\.ini|tsconfig[.\w-]*\.json|package\.json|pyproject\.toml|Makefile|partitur\.json)$/,
  ],
] as const;

export interface FlaggedEdit {
  file: string;
  kind: (typeof KINDS)[number][0];
  commit: string;
  subject: string;
}

/** The edits between two commits that a person should look at before trusting the checks. */
export async function flaggedEdits(
  { root }: Repository,
  from: string,
  to: string,
): Promise<FlaggedEdit[]> {
  const flags = ['--reverse', '--no-renames', '--no-show-signature', '--name-only', '-z'];
  // No path begins with a slash, so one marks a commit's own field.
  const { stdout } = await spawnGit(root, ['log', ...flags, '--format=/%H %s', `${from}..${to}`]);

  const edits: FlaggedEdit[] = [];
  let commit = '';
  let subject = '';

  for (const field of fields(stdout)) {
    if (field.startsWith('/')) {
      [, commit = '', subject = ''] = field.match(/^\/(\w+) (.*)/s) ?? [];
    } else {
      const file = field.replace(/^\n/, '');
      const [kind] = KINDS.find(([, pattern]) => pattern.test(file)) ?? [];
      if (kind) edits.push({ file, kind, commit, subject });
    }
  }
  return edits;
}
