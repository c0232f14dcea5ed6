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

/** One file in one task's commit. */
export interface Edit {
  file: string;
  task: string;
  commit: string;
  subject: string;
}

/** All that was changed between two commits, oldest first. */
export async function editsBetween(
  { root }: Repository,
  from: string,
  to: string,
): Promise<Edit[]> {
  const flags = ['--reverse', '--no-renames', '--no-show-signature', '--name-only', '-z'];
  // No path begins with a slash, so one marks a commit's own field.
  const format = '--format=/%H %(trailers:key=Partitur-Task,valueonly,separator=%x20)%n%s';
  const { stdout } = await spawnGit(root, ['log', ...flags, format, `${from}..${to}`]);

  const edits: Edit[] = [];
  let of = { commit: '', task: '', subject: '' };

  for (const field of fields(stdout)) {
    if (field.startsWith('/')) {
      const [ids = '', subject = ''] = field.slice(1).split('\n');
      const [commit = '', ...tasks] = ids.split(' ');
      of = { commit, task: tasks.at(-1) ?? '', subject };
    } else {
      edits.push({ file: field.replace(/^\n/, ''), ...of });
    }
  }
  return edits;
}

/** The edits that a person should look at before trusting the checks. */
export function flaggedAmong(edits: Edit[]) {
  return edits.flatMap(({ file, commit, subject }) => {
    const [kind] = KINDS.find(([, pattern]) => pattern.test(file)) ?? [];
    return kind ? { file, kind, commit, subject } : [];
  });
}
