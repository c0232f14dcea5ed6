import { describe, expect, test } from 'vitest';
import { exitCodeOf } from '../../src/index.ts';
import { bash, call, complete, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { adds, mailOf, requestsOf } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { addFile, SUM, SUMS, solo } from './support.ts';

const UNCHECKED = { check: undefined, taskTries: 1, allow: ['Bash'] };
const giveUp = [call('fail_task', { reason: 'Beyond me.' })];
const cancel = (more) => call('update_task', { task_id: 'a', action: 'cancel', ...more });

describe('a hand-in waits, at no cost of a try', () => {
  test.each([
    ['an edit that missed', call('edit_file', { path: 'sum.js', old_text: 'no', new_text: 'x' })],
    ['a command that failed', bash('exit 1')],
    ['a malformed write', call('write_file', { path: 'b.txt' })],
  ])('beside %s', async (_, failing) => {
    const { status, handIns } = await solo([[failing, ...addFile], [complete()]], SUMS, UNCHECKED);

    expect([handIns[0].text, status.outcome]).toEqual([
      expect.stringContaining('Not handed in'),
      'done',
    ]);
  });

  test('but not beside a read that failed', async () => {
    const { events, handIns } = await solo(
      [[call('read_file', { path: 'none' }), ...addFile]],
      SUMS,
      UNCHECKED,
    );

    expect([events('task_result').length, handIns.filter(({ failed }) => failed)]).toEqual([1, []]);
  });

  test("for the user's correction", async () => {
    const corrected = async () => {
      await (await team.open()).act({ command: 'send', to: 'ann', text: 'Say b.' });
      return addFile;
    };
    const script = [
      corrected,
      ({ news }) => [write('a.txt', news.includes('Say b.') ? 'b' : 'unheard'), complete()],
    ];
    const team = await stage({ members: ['ann'], tasks: { a: { script } } });
    const { branch } = await team.run({ team: 1, taskTries: 1 });

    expect(team.repo.git('show', `${branch}:a.txt`)).toBe('b');
  });
});

describe('guarantee 27: a failure that is dropped makes the run partial', () => {
  test.each([
    ['nothing replaces it', [cancel()], 'partial'],
    [
      'it was retried first',
      [call('update_task', { task_id: 'a', action: 'retry', add_blocked_by: ['b'] }), cancel()],
      'partial',
    ],
    ['it stands in for itself', [cancel({ replaced_by: ['a'] })], 'partial'],
    ['a completed task replaces it', [cancel({ replaced_by: ['b'] })], 'done'],
    ['its replacement is named later', [cancel(), cancel({ replaced_by: ['b'] })], 'done'],
  ])('when %s', async (_, calls, outcome) => {
    const lead = ({ news }) => (news.includes('Beyond me.') ? calls : undefined);
    const team = await stage({
      members: ['ann'],
      lead,
      tasks: { a: { script: giveUp }, b: adds('b.txt') },
    });
    const status = await team.run({ team: 1 });

    expect([status.outcome, status.dropped]).toEqual([outcome, outcome === 'done' ? [] : ['a']]);
  });
});

describe('a run that merged nothing', () => {
  test('says so first, after its Lead was asked once', async () => {
    const team = await stage(({ step }) => (step === 0 ? 'It is in sum.js.' : 'That is all.'));
    const { stdout } = await exits(0, team.cli('run', 'Where is it?'));
    const status = await (await team.open()).status();

    expect(stdout).toMatch(/\n\nNothing was merged\.\n/);
    expect(requestsOf(team, 'lead').map(({ news }) => news.includes('whole answer'))).toEqual([
      false,
      true,
    ]);
    expect([status.changed, status.summary]).toEqual([
      false,
      expect.stringContaining('It is in sum.js.'),
    ]);
  });

  test('notices a branch that is ahead of its journal, and names the run once there is a later one', async () => {
    const team = await stage({});
    const { run, branch } = await team.run();
    await team.run();
    team.repo.git('branch', '--force', branch, team.repo.commit({ 'a.txt': 'a' }));
    const { stdout } = await exits(0, team.cli('status', run));

    expect(stdout).not.toContain('Nothing was merged');
    expect(stdout).toContain(`journal does not know. \`partitur diff ${run}\``);
  });
});

describe('--review', () => {
  const finding = {
    file: 'a.txt',
    line: 1,
    severity: 'high',
    title: 'It is a stub.',
    explanation: 'Write it.',
    evidence: 'a',
  };
  const review = (findings, goal_is_met = true) =>
    call('submit_review', { result: 'Read.', findings, goal_is_met, special_cases_tests: false });

  test('gives a fresh reviewer the goal, the changed tests and the diff', async () => {
    const script = [
      [write('test/sum.test.js', `// Adds.\n${SUMS['test/sum.test.js']}`), complete('Trust me.')],
    ];
    const team = await solo(script, SUMS, { review: true });
    const [{ heard }, ...more] = requestsOf(team, 'lead.review');

    expect(heard).toMatch(/Build it\..*that were changed: "test\/sum.test.js".*\+\/\/ Adds\./s);
    expect([heard.includes('Trust me.'), more, exitCodeOf(team.status)]).toEqual([false, [], 0]);
  });

  test('sends findings to the Lead twice at most, and what remains exits with 5', async () => {
    const lead = ({ news, heard }) => {
      const id = `mend${heard.split('A reviewer read').length}`;
      return news.includes('A reviewer read')
        ? call('create_tasks', { tasks: [{ id, subject: id, description: id }] })
        : undefined;
    };
    const ann = ({ task }) =>
      task?.startsWith('mend') ? [write('sum.js', `${SUM}// ${task}\n`), complete()] : undefined;
    const reviewer = [review([{ ...finding, evidence: 'invented' }]), review([finding])];
    const team = await solo(
      [addFile],
      SUMS,
      { review: true },
      { lead, reviewer, members: [{ name: 'ann', script: ann }] },
    );

    expect(
      mailOf(team, 'lead').filter(({ content }) => content.includes('It is a stub.')),
    ).toHaveLength(2);
    expect(requestsOf(team, 'lead.review').filter(({ step }) => step === 0)).toHaveLength(3);
    expect(exitCodeOf(team.status)).toBe(5);
    expect((await exits(0, team.cli('status'))).stdout).toContain('high: a.txt:1: It is a stub.');
  });

  test.each([
    ['a goal that is not met', [review([], false)], 5],
    ['a slight finding', [review([{ ...finding, severity: 'low' }])], 0],
    ['a reviewer who hands nothing in', () => 'Looks fine.', 1],
  ])('%s', async (_, reviewer, code) => {
    const { status } = await solo([addFile], SUMS, { review: true }, { reviewer });

    expect(exitCodeOf(status)).toBe(code);
  });
});
