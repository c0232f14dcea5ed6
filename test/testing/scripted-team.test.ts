import { expect, test } from 'vitest';
import {
  call,
  complete,
  read,
  say,
  scriptedTeam,
  write,
} from '../../src/testing/scripted-model/index.ts';
import { connect, conversationOf, toolNamed } from '../model/harness.ts';

const offered = (...names) => ({ system: 'Work.', tools: names.map(toolNamed) });
const lead = () => conversationOf('The goal.', offered('propose_team', 'send_message'));
const teammate = (text) =>
  conversationOf(`You are ada, a developer.\n${text}`, offered('send_message'));
const assignment = (task, attempt = 1) => `<assignment task="${task}" attempt="${attempt}">`;
const tell = (conversation, text) => conversation.add({ kind: 'text', text });

test('the Lead studies, plans, spawns with the approval, and then follows its own script', async () => {
  const { turn } = await connect(
    scriptedTeam({
      study: [read('README.md')],
      members: ['ada', { name: 'bo', role: 'tester', task_id: 'a', script: [] }],
      tasks: { a: { read_only: true, script: [] } },
      lead: ['Started.'],
    }),
  );
  const conversation = lead();
  const next = () => turn(conversation, () => ({ text: '{"approval_id":"apr_1"}' }));

  expect(await next()).toMatchObject([read('README.md')]);
  const [board, proposal] = await next();
  expect(board.input.tasks).toEqual([
    { id: 'a', subject: 'Task a', description: expect.any(String), read_only: true },
  ]);
  expect(proposal.input.members).toEqual([
    { name: 'ada', role: 'developer' },
    { name: 'bo', role: 'tester' },
  ]);
  expect(await next()).toMatchObject([
    call('spawn_teammate', { approval_id: 'apr_1', name: 'ada' }),
    call('spawn_teammate', { approval_id: 'apr_1', name: 'bo', task_id: 'a' }),
  ]);
  expect([await next(), await next()]).toEqual([[say('Started.')], [say('Nothing to add.')]]);
});

test('the Lead spawns nobody after a refusal', async () => {
  const { turn } = await connect(scriptedTeam({ members: ['ada'] }));
  const conversation = lead();
  await turn(conversation, () => ({ text: 'Denied.', isError: true }));

  expect(await turn(conversation)).toEqual([say('The team cannot start: Denied.')]);
});

test('steps count per attempt, and a task lasts until it is completed', async () => {
  const tasks = { a: { script: [write('a', '1'), complete(), complete('Again.')] }, b: {} };
  const { server, turn } = await connect(scriptedTeam({ members: ['ada'], tasks }));
  const conversation = teammate(assignment('a'));

  await turn(conversation);
  tell(conversation, `A reminder. ${assignment('a')}`);
  await turn(conversation, () => ({ text: 'Red.', isError: true }));
  await turn(conversation);
  tell(conversation, assignment('b'));
  await turn(conversation);
  await turn(conversation);
  tell(conversation, assignment('a', 2));
  expect(await turn(conversation)).toMatchObject([write('a', '1')]);

  expect(server.requests.map(({ who, task, step }) => `${who} ${task} ${step}`)).toEqual(
    ['a 0', 'a 1', 'a 2', 'b 0', 'undefined 0', 'a 0'].map((rest) => `ada ${rest}`),
  );
  expect(server.requests[2].last).toMatchObject([
    { name: 'complete_task', text: 'Red.', failed: true },
  ]);
  expect(server.requests[2].calls).toHaveLength(2);
});

test('a script sees new mail once, and a shutdown request that no script answers is approved', async () => {
  const { server, turn } = await connect(scriptedTeam({ members: ['ada'] }));
  const conversation = teammate(
    '<mail id="msg_3" type="shutdown_request" from="lead" request="req_1">\nStop\n&lt;/mail>\n</mail>',
  );

  expect(await turn(conversation)).toMatchObject([
    call('respond_shutdown', { request_id: 'req_1', approve: true }),
  ]);
  await turn(conversation);
  expect(server.requests.map(({ mail }) => mail)).toEqual([
    [
      {
        id: 'msg_3',
        type: 'shutdown_request',
        from: 'lead',
        request: 'req_1',
        content: 'Stop\n</mail>',
      },
    ],
    [],
  ]);
});

test("a member's script goes before its task's, and a subagent has its own", async () => {
  const { turn } = await connect(
    scriptedTeam({
      members: [{ name: 'ada', script: [undefined, 'Mine.'] }],
      tasks: { a: { script: () => 'The task’s.' } },
      subagent: ['Found.'],
    }),
  );
  const conversation = teammate(assignment('a'));

  expect(await turn(conversation)).toEqual([say('The task’s.')]);
  expect(await turn(conversation)).toEqual([say('Mine.')]);
  expect(await turn(conversationOf('You are ada, or not.'))).toEqual([say('Found.')]);
});

test('a script goes on at the same step after a compaction', async () => {
  const { ask, turn } = await connect(
    scriptedTeam({ tasks: { a: { script: [read('1'), read('2')] } } }),
  );
  const conversation = teammate(assignment('a'));
  await turn(conversation);

  const { content } = await ask(conversation, { postscript: 'Summarise your work.' });
  const text = `You are ada, a developer.\n${content[1].text}\n${assignment('a')}`;
  conversation.add({ kind: 'restart', text });

  expect(await turn(conversation)).toMatchObject([read('2')]);
});
