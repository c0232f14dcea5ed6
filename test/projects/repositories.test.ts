import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bash, complete, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { solo } from '../start/support.ts';
import { needs, needsBubblewrap } from '../support/needs.ts';
import { tempDir } from '../support/repo.ts';
import { callsOf } from '../support/script.ts';
import { needsPrograms, project } from './support.ts';

const COMMIT =
  'git add --all; git -c user.name=Test -c user.email=test@example.com commit --quiet --message Files';

/** Debian's git is older than reftable. */
const NEW_GIT = process.env.PARTITUR_TEST_GIT;
const hasReftable = () =>
  /ref-format/.test(
    spawnSync(NEW_GIT ? join(NEW_GIT, 'git') : 'git', ['init', '-h'], { encoding: 'utf8' }).stdout,
  );

/** Runs a task that writes `b.data` beside the committed `a.data`, checks both, and lands. */
async function roundTrip(prepare, path = undefined) {
  const look = bash('cat a.data; touch a.data; git status --short; git log --format=%s -1');
  const team = await project(solo([look, [write('b.data', 'second\n'), complete()]]), {
    'README.md': '',
  });
  const { env, repo, shell, cli } = team;
  env.HOME = tempDir();
  if (path) env.PATH = `${path}:${env.PATH}`;
  prepare(team);
  shell(`echo first > a.data; ${COMMIT}`);

  await exits(
    0,
    cli(
      'run',
      'Add it.',
      '--team',
      '1',
      '--check',
      'grep -q first a.data && ! grep -sv second b.data',
    ),
  );
  await exits(0, cli('land'));
  await exits(0, cli('clean'));

  expect(callsOf(team, 'ann')[0].text).toBe('first\nFiles\n');
  expect([repo.read('b.data'), shell('git status --short')]).toEqual(['second\n', '']);
  return shell('git cat-file blob HEAD:b.data');
}

describe.runIf(needsBubblewrap('real filters and ref formats'))(
  'a run reads, commits and lands',
  () => {
    test.runIf(needsPrograms('git-lfs'))('files in Git LFS', async () => {
      const stored = await roundTrip(({ shell }) =>
        shell("git lfs install; git lfs track '*.data'"),
      );

      expect(stored).toMatch(/^version https:\/\/git-lfs/);
    });

    test.runIf(needsPrograms('git-crypt'))('files under git-crypt', async () => {
      const stored = await roundTrip(({ shell }) =>
        shell("git-crypt init; echo '*.data filter=git-crypt diff=git-crypt' > .gitattributes"),
      );

      expect(stored).toMatch(/^\0GITCRYPT/);
    });

    const remedy = 'Put git 2.45 or later on PATH, or name its folder in PARTITUR_TEST_GIT.';
    for (const format of ['sha1', 'sha256']) {
      test.runIf(needs('reftable', hasReftable(), remedy))(
        `in a reftable repository with ${format}`,
        async () => {
          const stored = await roundTrip(({ repo, shell }) => {
            rmSync(join(repo.root, '.git'), { recursive: true });
            shell(`git init --quiet --ref-format=reftable --object-format=${format}`);
          }, NEW_GIT);

          expect(stored).toBe('second\n');
        },
      );
    }
  },
);
