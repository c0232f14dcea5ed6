import { expect, test } from 'vitest';
import { bash, call, complete, read, say, send, write } from '../../src/testing/index.ts';
import { requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const OPEN = { team: 2, sandbox: 'off', allow: ['Bash'] };
const FINISH = [write('a.txt', 'a'), complete()];
const MISSING = call('edit_file', { path: 'README.md', old_text: 'absent', new_text: 'x' });

const aliceDoes = (script) => stage({ members: ['alice'], tasks: { work: { script } } });
const warningsOf = (team, who) =>
  requestsOf(team, who).filter(({ news }) => news.includes('brought nothing new'));

test.each([
  ['one failing call', () => read('missing.txt')],
  ['one read', () => read('README.md')],
  ['a read and a failure in turn', ({ step }) => (step % 2 ? read('README.md') : MISSING)],
  ['a cycle of twelve', ({ step }) => read(`${step % 12}.txt`)],
  ['a change and its undoing', ({ step }) => write('a.txt', step % 2 ? 'on' : 'off')],
  [
    'a command whose output differs only in its time',
    () => bash('echo "failed in $(date +%N) ms"'),
  ],
  ['paused turns', ({ step }) => ({ content: [say(`Part ${step}.`)], stop: 'pause_turn' })],
  ['talk with a token write', ({ step }) => [write('a.txt', 'x'), send('lead', `Note ${step}.`)]],
  [
    'talk with a token write that varies',
    ({ step }) => [write('a.txt', `${'ha'.repeat(step)}\n`), send('lead', `Note ${step}.`)],
  ],
  [
    'talk and a counter in turn',
    ({ step }) =>
      step % 2 ? send('lead', 'Busy.') : write('a.txt', `# Status\n\nRound ${step}\n`),
  ],
  [
    'edits that miss in ever new ways',
    ({ step }) => call('edit_file', { path: 'README.md', old_text: `no${step}`, new_text: 'x' }),
  ],
  [
    'a command whose output differs only in an id',
    () => bash('echo "job $(date +%N | git hash-object --stdin) failed"'),
  ],
  [
    'sleeping after the background command was stopped',
    ({ step, calls }) =>
      [
        () => call('bash', { command: 'sleep 600', background: true }),
        () => call('bash_output', { id: /Started (\S+)\./.exec(calls[0].text)[1], stop: true }),
      ][step]?.() ?? bash('sleep 0'),
  ],
])('a loop of %s gets one warning, and then fails the task within 30 calls', async (_, script) => {
  const team = await aliceDoes((request) => (request.step < 30 ? script(request) : FINISH));
  const { tasks } = await team.run(OPEN);

  expect(tasks).toMatchObject([{ state: 'failed', failure: expect.stringContaining('in a loop') }]);
  expect(requestsOf(team, 'alice').length).toBeLessThan(30);
  expect(warningsOf(team, 'alice')).toHaveLength(1);
});

test.each([
  ['a command that changes files and says the same', () => bash('echo x >> log.txt')],
  [
    'reporting each new draft of one file',
    (step) => [write('a.txt', `Title\n${'More.\n'.repeat(step)}`), send('lead', 'A draft.')],
  ],
  [
    'the same test after each edit',
    (step) => (step % 2 ? bash('false') : write('a.txt', `${step}`)),
  ],
  [
    'waiting on a background command',
    (step, { calls }) =>
      step === 0
        ? call('bash', { command: 'sleep 600', background: true })
        : [call('bash_output', { id: /Started (\S+)\./.exec(calls[0].text)[1] }), bash('sleep 0')][
            step >> 3
          ],
  ],
])('%s is no loop', async (_, next) => {
  const team = await aliceDoes((request) =>
    request.step < 16 ? next(request.step, request) : FINISH,
  );

  expect(await team.run(OPEN)).toMatchObject({ outcome: 'done' });
  expect(warningsOf(team, 'alice')).toEqual([]);
});

test('an agent that heeds the warning goes on', async () => {
  const team = await aliceDoes(({ heard }) => (heard.includes('nothing new') ? FINISH : MISSING));

  expect(await team.run(OPEN)).toMatchObject({ outcome: 'done' });
});

test('a Lead that polls loses its turn, and the team works on', async () => {
  const wasStopped = () => team.events('teammate_error').length > 0;
  const team = await stage({
    members: ['alice'],
    tasks: { work: { script: () => until(wasStopped).then(() => FINISH) } },
    lead: () => (wasStopped() ? 'Done.' : call('list_tasks')),
  });

  expect(await team.run(OPEN)).toMatchObject({ outcome: 'done', summary: 'Done.' });
  expect(requestsOf(team, 'lead').length).toBeLessThan(30);
});

test('a Lead in a loop stalls the run when nobody else can move', async () => {
  const team = await stage({ lead: () => read('README.md') });

  expect(await team.run()).toMatchObject({ outcome: 'stalled' });
});

test('a Lead may answer any number of questions from a teammate who gets on with its task', async () => {
  const team = await stage({
    members: ['alice'],
    tasks: {
      work: {
        script: ({ step }) =>
          step >= 36
            ? FINISH
            : [write(`${step}.txt`, 'x'), send('lead', 'Like this?'), 'Waiting.'][step % 3],
      },
    },
    lead: ({ mail }) =>
      mail.some(({ type }) => type === 'message') ? send('alice', 'Yes.') : undefined,
  });

  expect(await team.run(OPEN)).toMatchObject({ outcome: 'done' });
  expect(warningsOf(team, 'lead')).toEqual([]);
});

test('two teammates who talk to each other, each with a counter in a file, are stopped', async () => {
  const chatter =
    (me, other) =>
    ({ step }) => {
      if (step >= 30) return [write(`${me}.txt`, 'x'), complete()];
      return step % 2 ? 'Over.' : [write(`${me}.txt`, `${step}\n`), send(other, `Round ${step}.`)];
    };
  const team = await stage({
    members: ['alice', 'bob'],
    tasks: { a: { script: chatter('alice', 'bob') }, b: { script: chatter('bob', 'alice') } },
  });
  const { tasks } = await team.run(OPEN);

  expect(tasks.map(({ failure }) => failure).join()).toContain('in a loop');
  expect(Math.max(...['alice', 'bob'].map((who) => requestsOf(team, who).length))).toBeLessThan(31);
});
