import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bash, call, complete, read, write } from '../../src/testing/index.ts';
import {
  adds,
  callsOf,
  filesOn,
  mailOf,
  never,
  requestsOf,
  statesOf,
  until,
} from '../support/script.ts';
import { stage } from '../support/team.ts';

const respond = (request_id, approve) =>
  call('respond_shutdown', { request_id, approve, reason: 'Nearly there.' });
const askAnnToStop = (isReady) => [
  () => until(isReady).then(() => call('request_shutdown', { teammate: 'ann' })),
];
const wasAsked = (team) =>
  until(() => team.events('mail_sent').some(({ mail }) => mail === 'shutdown_request'));
const outcomeOf = (team, name) =>
  team.events('teammate_shutdown').find(({ from }) => from === name).outcome;

function isRunning(mark) {
  const commandOf = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  };
  return readdirSync('/proc').some(
    (pid) => /^\d+$/.test(pid) && commandOf(pid) === `sleep\0${mark}\0`,
  );
}

test.runIf(existsSync('/proc/self'))(
  'guarantee 16: shutdown is forced although every model call fails, with work saved and no process left',
  async () => {
    const mark = `600.${process.pid}`;
    const script = ({ who, step }) => {
      if (who === 'bob') return [write('a', 'x'), complete()];
      return step === 0
        ? [write('draft', 'x'), bash(`trap '' TERM; sleep ${mark}`, { background: true })]
        : { status: 500 };
    };
    const team = await stage({
      members: [{ name: 'ann', task_id: 'a' }, 'bob'],
      tasks: { a: { script } },
      lead: askAnnToStop(() => isRunning(mark) && team.events('waiting')[0]),
    });
    const run = await team.start({ team: 2, allow: ['Bash'], grace: '1s' });

    await until(() => team.events('teammate_shutdown')[0]);
    expect(isRunning(mark)).toBe(false);

    const { tasks } = await run.ended;
    expect(outcomeOf(team, 'ann')).toBe('forced');
    expect(tasks).toMatchObject([{ state: 'completed', owner: 'bob', attempts: 2 }]);
    expect(filesOn(team, tasks[0].saved_work)).toContain('draft');
  },
);

test('a teammate who approves has its work saved, and its task returns to the board', async () => {
  const team = await stage({
    members: ['ann'],
    tasks: { a: { script: [() => wasAsked(team).then(() => write('draft', 'x'))] } },
    lead: askAnnToStop(() => requestsOf(team, 'ann')[0]),
  });
  const status = await team.run({ team: 1 });

  expect(outcomeOf(team, 'ann')).toBe('approved');
  expect(status).toMatchObject({ outcome: 'stalled', tasks: [{ state: 'pending', owner: null }] });
  expect(filesOn(team, status.tasks[0].saved_work)).toContain('draft');
});

test('guarantee 15: a response to a shutdown counts only from its addressee, with its id, and once', async () => {
  const id = 'req_stop-ann-1';
  const afterBob = () => until(() => requestsOf(team, 'bob')[1]);
  const team = await stage({
    members: [
      { name: 'ann', task_id: 'a' },
      { name: 'bob', task_id: 'b' },
    ],
    tasks: {
      a: {
        read_only: true,
        script: [
          () =>
            afterBob().then(() => [respond('req_1', true), respond(id, false), respond(id, true)]),
          complete(),
        ],
      },
      b: {
        read_only: true,
        script: [() => wasAsked(team).then(() => respond(id, true)), complete()],
      },
    },
    lead: askAnnToStop(() => requestsOf(team, 'ann')[0]),
  });
  const status = await team.run({ team: 2 });

  expect(callsOf(team, 'bob')[0].failed).toBe(true);
  expect(callsOf(team, 'ann').map(({ failed }) => failed)).toEqual([true, false, true]);
  expect(mailOf(team, 'lead').find(({ type }) => type === 'shutdown_response').content).toContain(
    'Nearly there.',
  );
  expect(status.outcome).toBe('done');
});

test("the user's stop cannot be rejected", async () => {
  const team = await stage({
    members: ['ann'],
    tasks: {
      a: {
        script: [
          () => wasAsked(team).then(() => read('README.md')),
          ({ mail }) => respond(mail[0].request, false),
          ({ heard }) => respond(/req_stop[\w-]+/.exec(heard)[0], true),
        ],
      },
    },
  });
  const run = await team.start({ team: 1 });
  await until(() => requestsOf(team, 'ann')[0]);
  await run.act({ command: 'stop', name: 'ann' });
  await run.ended;

  expect(callsOf(team, 'ann')[1].text).toMatch(/cannot be rejected/);
});

test('stopping the whole team saves its work, lands what was submitted, and is no success', async () => {
  const team = await stage({
    members: [
      { name: 'ann', task_id: 'a' },
      { name: 'bob', task_id: 'b' },
    ],
    tasks: { a: { script: [write('draft', 'x'), never] }, b: adds('b.txt') },
  });
  const run = await team.start({ team: 2, check: 'sleep 0.3' });
  await until(() => requestsOf(team, 'ann')[1] && team.events('task_submitted')[0]);
  const status = await run.stop();

  expect(status.outcome).toBe('partial');
  expect(statesOf(status)).toEqual({ a: 'pending', b: 'completed' });
  expect(filesOn(team, status.tasks[0].saved_work)).toContain('draft');
});
