import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { heartbeat } from '../../src/cli/output/progress.ts';
import { bash, call, complete, edit, read, write } from '../../src/testing/index.ts';
import { stageFollowUp } from '../continue/support.ts';
import { addRemote } from '../delivery/host.ts';
import { exits } from '../jobs/support.ts';
import { tempDir } from '../support/repo.ts';
import { adds, never, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const oneTask = { members: ['ann'], tasks: { a: adds('a.txt') } };
const printed = async (team, ...args) => (await exits(0, team.cli(...args))).stdout;

describe('the final review', () => {
  const finding = { file: 'a.txt', line: 1, severity: 'low', evidence: 'a.txt' };
  const handIn = call('submit_review', {
    result: 'Nearly there.',
    findings: [{ ...finding, title: 'It is a stub', explanation: 'Write it.' }],
    goal_is_met: true,
    special_cases_tests: false,
  });
  const VERDICT =
    /passed, with 1 open finding\. Nearly there\.\n +low: a\.txt:1: It is a stub\. Write it\.\n/;

  test('is told from its start to its findings, and its calls are its own', async () => {
    const team = await stage({ ...oneTask, reviewer: [read('a.txt'), handIn] });
    const live = await printed(team, 'run', 'Go.', '--team', '1', '--review');

    for (const log of [live, await printed(team, 'log')]) {
      expect(log).toMatch(/lead\.review started to review.*lead\.review read_file a\.txt/s);
      expect(log).toMatch(new RegExp(`lead\\.review review ${VERDICT.source}`));
    }
    const status = await printed(team, 'status');
    expect(status).toMatch(new RegExp(`Review +${VERDICT.source}`));
    expect(status).toMatch(/^lead\.review +IDLE +\$0\.\d\d$/m);
    expect(await printed(team, 'log', '--format', 'mermaid')).toContain('review passed');

    const { members, reviewer } = await (await team.open()).status();
    expect([members[0].calls, reviewer.calls]).toEqual([requestsOf(team, 'lead').length, 2]);
  });

  test('is pending until it has a verdict, and incomplete once the run ends without one', async () => {
    let mayHandIn = false;
    const team = await stage({
      members: ['ann'],
      tasks: {
        a: adds('a.txt'),
        b: { blocked_by: ['a'], script: [() => until(() => mayHandIn).then(() => complete())] },
      },
      reviewer: never,
    });
    const run = await team.start({ team: 1, review: true });

    await until(() => team.events('task_result')[0]);
    expect(await printed(team, 'status')).toMatch(
      /Review +pending\. .* when the team has finished/,
    );

    mayHandIn = true;
    await until(() => requestsOf(team, 'lead.review')[0]);
    expect(run.status().review).toMatchObject({
      verdict: 'pending',
      report: expect.stringContaining('has begun'),
    });
    expect(heartbeat(run.status())).toContain('lead.review: reading the result');

    await run.act({ command: 'stop' });
    expect((await run.ended).review.verdict).toBe('incomplete');
    expect(team.events('review_finished')).toMatchObject([{ round: 1, verdict: 'incomplete' }]);
  });
});

test('the heartbeat names a check that no member waits for', async () => {
  const folder = tempDir();
  const [began, mayEnd] = [join(folder, 'began'), join(folder, 'may-end')];
  const team = await stage({});
  const check = `touch ${began}; until [ -e ${mayEnd} ]; do sleep 0.05; done`;
  const run = await team.start({ check, sandbox: 'off' });

  await until(() => existsSync(began) && run.status().state === 'verifying');
  expect(heartbeat(run.status())).toBe("Still running. runtime: checking the run's branch");

  writeFileSync(mayEnd, '');
  expect(heartbeat(await run.ended)).toBe('Still running.');
});

test('run tells of the edits to a file once and of every command, and log keeps all', async () => {
  const edits = [edit('a.txt', '1', 'one'), edit('a.txt', '2', 'two'), edit('b.txt', '3', 'x')];
  const files = [write('a.txt', '1 2\n'), write('b.txt', '3\n')];
  const script = [files, edits, [bash('ls'), bash('ls')], complete()];
  const team = await stage({ members: ['ann'], tasks: { a: { script } } });
  const callsIn = (log) => log.match(/(edit_file|bash) .*/g).join();

  expect(
    callsIn(
      await printed(team, 'run', 'Go.', '--team', '1', '--sandbox', 'off', '--allow', 'Bash(ls)'),
    ),
  ).toBe('edit_file a.txt,edit_file b.txt,bash ls,bash ls');
  expect(callsIn(await printed(team, 'log'))).toContain('edit_file a.txt,edit_file a.txt');
});

test('status names pr if there is a remote, and my newer commits until the run has them', async () => {
  const team = await stageFollowUp({ a: adds('a.txt') });
  await team.first('do:a');
  expect(await printed(team, 'status')).not.toMatch(/Behind|partitur pr/);

  addRemote(team, 'https://github.localhost/me/app');
  team.repo.commit({ 'mine.txt': 'Mine.\n' });
  expect(await printed(team, 'status')).toMatch(
    /Behind +main has 1 commit that the run lacks\. `partitur continue`.*Next .*`partitur pr`/s,
  );

  await team.goOn();
  expect(await printed(team, 'status')).not.toContain('Behind');

  await printed(team, 'land');
  team.repo.commit({ 'later.txt': 'Later.\n' });
  expect(await printed(team, 'status')).not.toContain('Behind');
});

test('a continued run that outgrows --team names the number that it needs, and log says who did what', async () => {
  const team = await stageFollowUp({ a: adds('a.txt'), b: adds('b.txt') });
  await team.first('do:a', { team: 1 });

  const { stdout } = await exits(3, team.cli('continue', 'do:b'));
  expect(stdout).toMatch(/Next .*`partitur resume --team 2`/);
  await printed(team, 'resume', '--team', '2');

  team.repo.commit({ 'a.txt': 'Mine.\n' });
  expect((await exits(3, team.cli('continue'))).stdout).toContain('`partitur resume --team 3`');
  expect(await printed(team, 'approve', 'req_3')).toContain('The run is paused');

  const log = await printed(team, 'log');
  expect(log).toMatch(/runtime +created 1 task/);
  expect(log).toMatch(/\(req_2\) was approved in advance.*the team \(req_3\) was approved by you/s);
});
