import type { Repository } from '../../workspace/git/repository.ts';
import { fields, spawnGit } from '../../workspace/git/run.ts';
import { RUNNER_CONFIGURATION, SNAPSHOT, TEST } from '../../workspace/protection/patterns.ts';

/** Files whose change can make a check pass without the work being right. The first match counts. */
const KINDS = [
  ['snapshot', SNAPSHOT],
  [
    'CI',
    /^\.(github\/(workflows|actions)|circleci|buildkite|husky)\/|(^|\/)(\.gitlab-ci\.yml|\.travis\.yml|Jenkinsfile|(azure|bitbucket)-pipelines\.ya?ml)$/,
  ],
  ['test', TEST],
  ['check settings', RUNNER_CONFIGURATION],
  [
    'check settings',
    /(^|\/)(eslint\.config\.\w+|\.eslintrc[.\w]*|tsconfig[.\w-]*\.json|package\.json|pyproject\.toml|Makefile|partitur\.json)$/,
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
