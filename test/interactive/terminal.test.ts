import { describe, expect, test } from 'vitest';
import { bash, call, complete, say, write } from '../../src/testing/index.ts';
import { until } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { hasTmux, terminal } from './tmux.ts';

const GOAL = 'Add a greeting';
const ONE_TASK = {
  members: ['ada'],
  tasks: { greet: { script: [write('hi.txt', 'Hi\n'), complete()] } },
};
const ENDLESS = { content: [say('Slowly, word by word.')], breaks: 'pings' };

const echo = ({ mail }) =>
  mail.findLast(({ from }) => from === 'user') && `Heard: ${mail.at(-1).content}`;

async function decisions({ open }) {
  const { approvals } = await (await open()).status();
  return approvals.map(({ state }) => state);
}

describe.runIf(hasTmux)('in a terminal', () => {
  test('a run goes from its first screen to a report, and a follow-up reuses the team', async () => {
    const followUp = { id: 'more', subject: 'More', description: 'Do more.' };
    const scene = await stage(
      {
        ...ONE_TASK,
        members: [
          {
            name: 'ada',
            script: ({ task }) =>
              task === 'more' ? [write('more.txt', 'More'), complete('Did more.')] : undefined,
          },
        ],
        lead: ({ news, mail }) => {
          if (news.includes('One more')) return call('create_tasks', { tasks: [followUp] });
          return mail.some(({ content }) => content.includes('Did more')) ? 'All done.' : 'Fine.';
        },
      },
      { 'package.json': '{"scripts":{"test":"true"}}' },
    );
    scene.repo.write({ 'notes.txt': 'Not committed.' });
    const { shows, printed, enter, press, screen, exitCode } = await terminal(scene, [], {
      NO_COLOR: '1',
      CI: 'true',
    });

    await shows(/Base +[0-9a-f]{8}[\s\S]*Set-up +none[\s\S]*npm test \(detected/);
    await shows('notes.txt (left out');
    scene.repo.write({ 'later.txt': 'Written while the terminal waits.' });
    await enter(GOAL);
    await shows(
      /lead asks \(req_1\)[\s\S]*ada \(developer\)[\s\S]*\$20\.00[\s\S]*greet: Task greet/,
    );
    await printed('Also unsaved: later.txt (left out');
    expect(await screen('-e')).not.toContain('\u001B');

    await press('Down', 'Enter');
    await shows(/○ lead +idle[\s\S]*○ ada +idle +\$0\.\d\d\n█+ 1\/1 done/);
    await enter('One more, please');
    await shows(/All done\.[\s\S]*○ lead +idle.*\n○ ada +idle[\s\S]*2\/2 done/);
    await enter('/diff');
    await printed('+Hi');
    await enter('/done');

    expect(await exitCode()).toBe(0);
    await shows(/more +completed +ada/);
    expect(await decisions(scene)).toEqual(['used']);
  });

  test('a proposal offers a review of the result', async () => {
    const scene = await stage(ONE_TASK);
    const { shows, enter, press, exitCode } = await terminal(scene, [GOAL]);

    await shows('have a reviewer read the result');
    await press('Down', 'Down', 'Down', 'Enter');
    await until(async () => (await (await scene.open()).status()).review?.verdict === 'passed');
    await shows(/○ lead +idle/);
    await enter('/done');

    expect(await exitCode()).toBe(0);
    await shows(/Review +passed/);
  });

  test('keys that were meant for a draft never answer a prompt, and words can', async () => {
    let propose = () => {};
    const typing = new Promise((resolve) => {
      propose = resolve;
    });
    const scene = await stage({
      ...ONE_TASK,
      study: [() => typing.then(() => call('list_tasks'))],
    });
    const { shows, printed, type, press } = await terminal(scene, [GOAL]);

    await shows('thinking');
    await type('only ');
    await shows('› only');
    propose();
    await shows('lead asks');

    await type('y1 reader');
    await press('Down', 'Enter');
    await shows(/› only y1 reader\n.*Not sent/);
    expect(await decisions(scene)).toEqual(['pending']);

    await press('Enter');
    await printed(/The user wrote:\\nonly\s+y1\s+reader/);
    expect(await decisions(scene)).toEqual(['expired']);
  });

  test('requests queue up, show all that they ask, and can allow a pattern for the run', async () => {
    const padded = `echo \u001B[8ma\u200Bb${'\n'.repeat(20)}echo the-tail`;
    const scene = await stage({
      members: [
        { name: 'ada', task_id: 'one' },
        { name: 'bob', task_id: 'two', require_plan: true },
      ],
      tasks: {
        one: {
          script: [
            bash('git status'),
            bash('git status --short'),
            bash(padded),
            [write('a', 'a'), complete()],
          ],
        },
        two: {
          script: [
            call('submit_plan', { plan: 'Rewrite it all.' }),
            ({ last }) => call('fail_task', { reason: JSON.parse(last[0].text).feedback }),
          ],
        },
      },
    });
    const flags = [
      '--check',
      'echo "it is" broken; false',
      '--team',
      '2',
      '--sandbox',
      'off',
      '--plan-reviewer',
      'user',
    ];
    const { shows, printed, press, enter, screen, exitCode } = await terminal(scene, [
      ...flags,
      GOAL,
    ]);

    const answerPlan = async () => {
      await shows(/bob asks[\s\S]*Rewrite it all\./);
      await press('Down', 'Down', 'Enter');
      await enter('Too much.');
      await printed('failed two: Too much.');
    };

    await shows('1 more waiting');
    const isPlanFirst = (await screen()).includes('bob asks');
    if (isPlanFirst) await answerPlan();
    await shows(/ada asks \(req_2, for one\)[\s\S]*allow Bash\(git status \*\) for this run/);
    await press('Down', 'Down', 'Enter');
    if (!isPlanFirst) await answerPlan();

    await shows(/echo \\u\{1b\}\[8ma\\u\{200b\}b[\s\S]*of 21 · ↓ reads on/);
    await press('Down', 'Enter');
    await shows('echo the-tail');
    expect(await decisions(scene)).toEqual(['used', 'used', 'pending']);

    await press('Down', 'Down', 'Enter');
    await shows(/○ lead +idle[\s\S]*1\/2 done · 1 failed/);
    expect(await decisions(scene)).toEqual(['used', 'used', 'denied']);

    await enter('/status');
    await shows(/it is broken[\s\S]*check FAILED/);
    await enter('/done');
    await shows(/Unfinished: two \(failed\)\.\n.*The check fails/);
    await press('Down', 'Down', 'Enter');
    expect(await exitCode()).toBe(1);
  });

  test('allowing a pattern settles the requests that wait for the same one', async () => {
    const asking = (command) => ({ script: [bash(command), bash('true')] });
    const tasks = { one: asking('git log -1'), two: asking('git log -2') };
    const scene = await stage({ members: ['ada', 'bob'], tasks });
    const { shows, press } = await terminal(scene, ['--team', '2', '--sandbox', 'off', GOAL]);

    await shows('allow Bash(git log *) for this run, which settles 1 more');
    await press('Down', 'Down', 'Enter');

    await shows(/1 more waiting\n│ For permission to run true/);
    expect(await decisions(scene)).toEqual(['used', 'used', 'used', 'pending', 'pending']);
  });

  test('the reply streams, Esc interrupts it, and model text cannot drive the terminal', async () => {
    const hostile = 'Before\u001B]2;taken\u0007\u001B[2Jafter';
    const scene = await stage(({ mail }) => (mail.length > 0 ? hostile : ENDLESS));
    const { shows, press, enter, tmux } = await terminal(scene, [GOAL]);

    await shows(/● lead\n {2}Slowly[\s\S]*lead +working/);
    await press('Escape');
    await shows(/Interrupted the Lead[\s\S]*lead +idle/);

    await enter('Go on');
    await shows('Before�]2;taken��[2Jafter');
    expect(await tmux('display', '-p', '#{pane_title}')).not.toContain('taken');
  });

  test('a paste is one message, @name reaches a teammate, and a refused one comes back', async () => {
    const scene = await stage({ members: [{ name: 'ada', script: echo }], lead: echo });
    const { shows, press, paste, enter, type, tmux, everything } = await terminal(scene, [
      '--team',
      '1',
      GOAL,
    ]);

    await shows(/lead +idle[\s\S]*ada +idle/);
    await paste('first line\n/stop');
    await shows('› first line\n  /stop');
    await press('Enter');
    await shows('● lead\n  Heard: first line\n  /stop');

    await type('@a');
    await press('Tab');
    await enter('hello');
    await shows('● ada\n  Heard: hello');

    await enter('@adda hello');
    await shows(/ada[\s\S]*─\n› @adda hello/);
    await press('C-c');
    await enter('/compact');
    await shows('/compact has no meaning here.');

    await tmux('resize-window', '-x', '50', '-y', '20');
    await shows(/\n─{50}\n› Write/);
    expect((await everything()).match(/of \$20\.00 ·/g)).toHaveLength(1);
  });

  test('Ctrl-C and SIGHUP save, resume comes back, and a headless one does not wait', async () => {
    const scene = await stage({
      ...ONE_TASK,
      study: [[say('Looking first.'), call('list_tasks')]],
    });

    const first = await terminal(scene, [GOAL]);
    await first.shows('lead asks');
    await first.press('C-c');
    expect(await first.exitCode()).toBe(130);
    await first.shows(/Saved\. `partitur resume \S+` comes back here/);

    const second = await terminal(scene, ['resume']);
    await second.printed(/› Add a greeting[\s\S]*Looking first\.[\s\S]*lead asks \(req_1\)/);
    second.signal('SIGHUP');
    expect(await second.exitCode()).toBe(129);
    expect((await (await scene.open()).status()).pause.reason).toBe('interrupted');

    expect((await scene.cli('resume').ended).code).toBe(3);
  });

  test('a repository is trusted only when asked, and a cap is raised in place', async () => {
    const scene = await stage(() => 'Within budget.', { 'partitur.json': '{"check":"true"}' });
    const { shows, press, enter, signal, exitCode } = await terminal(scene, [
      '--budget',
      '0.01',
      GOAL,
    ]);

    await shows(/Trust this repository\?[\s\S]*partitur\.json check: "true"/);
    await expect(scene.open()).rejects.toThrow();
    await press('Down', 'Down', 'Enter');
    await shows(/`\/resume --budget USD`[\s\S]*paused \(budget\)/);

    await enter('/budget lots');
    await shows('Give dollars');
    await enter('/budget 40');
    await shows(/Within budget\.[\s\S]*of \$40\.00 · check passed/);

    signal('SIGTERM');
    expect(await exitCode()).toBe(143);
  });

  test('a mistyped command starts no run', async () => {
    const scene = await stage(ONE_TASK);
    const { shows, exitCode } = await terminal(scene, ['statsu']);

    expect(await exitCode()).toBe(2);
    await shows('Did you mean status?');
    await expect(scene.open()).rejects.toThrow();
  });
});

test.each([
  [[GOAL], 'use `partitur run GOAL`'],
  [['aprove', 'req_1'], 'Did you mean approve?'],
  [['--budget', '5', 'run', GOAL], 'Put the flags after `partitur run`'],
])('with no terminal, partitur %j says what to do instead', async (args, advice) => {
  const { cli } = await stage(ONE_TASK);
  const { code, stderr } = await cli(...args).ended;

  expect(code).toBe(2);
  expect(stderr).toContain(advice);
});
