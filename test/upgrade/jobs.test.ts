import { describe, expect, test } from 'vitest';
import { call, complete, write } from '../../src/testing/index.ts';
import { exits, fileOf, killOnce, stall } from '../jobs/support.ts';
import { command, stage } from '../support/team.ts';
import { RELEASES } from './releases.ts';

const NOTHING = call('complete_task', { result: 'Nothing found.', findings: [] });

describe.for(RELEASES)('the release $commit', ({ bin }) => {
  const old = ({ repo, env }, ...args) => command(args, { cwd: repo.root, env, bin });

  test.for([
    ['the whole diff', undefined, 0, []],
    ['one file of two', 'a.js', 1, ['b.js']],
  ])('begins a review that reads %s, and this version ends it', async ([, path, code, unread]) => {
    const crash = stall();
    const diff = call('git_read', { command: 'diff', revision: 'HEAD~..HEAD', path });
    const team = await stage({ tasks: { tests: { script: [diff, crash.or(NOTHING)] } } });
    team.repo.commit({ 'a.js': 'one\n', 'b.js': 'two\n' });

    await killOnce(() => crash.asked, old(team, 'review', '--reviewer', 'tests'));
    crash.open = true;

    expect((await exits(code, team.cli('resume'))).stdout).toMatch(/^# Review/);
    const { stdout } = await exits(0, team.cli('report', '--format', 'json'));
    expect(JSON.parse(stdout)).toMatchObject({ unread, reviewers: [{ state: 'completed' }] });
    expect(team.repo.git('branch')).toBe('* main');
  });

  test('begins a batch, and this version ends it under the new rules', async () => {
    const crash = stall();
    const replies = {
      'a.sh': [[write('a.sh', 'true\n'), complete()]],
      'b.sh': [[write('b.sh', 'true\n'), write('a.sh', 'exit 1\n'), complete()]],
      'c.sh': [complete('It is fine.')],
    };
    const team = await stage(
      (request) => {
        const reply =
          replies[fileOf(request)][request.step] ?? call('fail_task', { reason: 'No.' });
        return fileOf(request) === 'b.sh' ? crash.or(reply)() : reply;
      },
      { 'a.sh': 'false\n', 'b.sh': 'false\n', 'c.sh': 'true\n' },
    );
    const flags = [
      '--each',
      '*.sh',
      '--task-check',
      'sh {file}',
      '--team',
      '1',
      '--sandbox',
      'off',
    ];

    await killOnce(() => crash.asked, old(team, 'batch', 'Port {file}', ...flags));
    crash.open = true;

    expect((await exits(1, team.cli('resume'))).stdout).toMatch(
      /a.sh` \| completed.*b.sh` \| failed.*c.sh` \| no change needed/s,
    );
    replies['b.sh'] = [[write('b.sh', 'true\n'), complete()]];
    expect((await exits(0, team.cli('batch', '--retry'))).stdout).toContain('1 of 1 files');
  });

  test('finishes a batch, and this version reports it', async () => {
    const team = await stage(() => [write('a.js', 'new\n'), complete()], { 'a.js': 'old\n' });
    await exits(0, old(team, 'batch', 'Port {file}', '--each', '*.js'));

    expect((await exits(0, team.cli('resume'))).stdout).toContain('1 of 1 files are done');
  });
});
