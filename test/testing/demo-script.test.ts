import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DEMO_GOAL, demoScript } from '../../src/demo/script.ts';
import { connect, conversationOf, toolNamed } from '../model/harness.ts';

const fixtures = join(import.meta.dirname, '../../fixtures/demo');
const offered = (name) => ({ system: 'Work.', tools: [toolNamed(name)] });

/** The sample project, with just enough of the tools to play the script on it. */
function sampleProject() {
  const root = mkdtempSync(join(tmpdir(), 'partitur-demo-'));
  cpSync(join(fixtures, 'project'), root, { recursive: true });
  onTestFinished(() => rmSync(root, { recursive: true }));

  const fails = (command) =>
    spawnSync(command, { cwd: root, shell: true, env: { PATH: process.env.PATH } }).status !== 0;

  return ({ name, input }) => {
    if (name === 'read_file') return { isError: !existsSync(join(root, input.path)) };
    if (name === 'bash') return { isError: fails(input.command) };
    if (name === 'complete_task') return { isError: fails('node --test') };
    if (name === 'write_file') {
      mkdirSync(dirname(join(root, input.path)), { recursive: true });
      writeFileSync(join(root, input.path), input.content);
    }
    return { text: '{"approval_id":"apr_1"}' };
  };
}

test('the demo fails one check, on the first try at the agenda, and completes every task', async () => {
  const { server, turn } = await connect(demoScript({ fixtures, paceMs: 0 }));
  const perform = sampleProject();

  const lead = conversationOf(DEMO_GOAL, offered('propose_team'));
  await turn(lead, perform);
  const [board] = await turn(lead, perform);
  expect(await turn(lead, perform)).toHaveLength(3);

  const verdicts = [];
  for (const { id, blocked_by = [] } of board.input.tasks) {
    expect(verdicts).toEqual(expect.arrayContaining(blocked_by.map((each) => `${each} green`)));

    const opening = `You are alice, a developer. <assignment task="${id}" attempt="1">`;
    const teammate = conversationOf(opening, offered('send_message'));
    for (let step = 0; step < 10 && !verdicts.includes(`${id} green`); step++) {
      await turn(teammate, (call) => {
        const result = perform(call);
        if (call.name === 'complete_task') {
          verdicts.push(`${id} ${result.isError ? 'red' : 'green'}`);
        }
        return result;
      });
    }
  }

  expect(verdicts.join(', ')).toBe(
    'tags green, dates green, table green, agenda red, agenda green, stats green, wire-up green',
  );
  const calls = server.requests.flatMap(({ last }) => last);
  expect(calls.filter(({ failed }) => failed).map(({ name }) => name)).toEqual(['complete_task']);
  expect(calls.map(({ name }) => name)).toContain('send_message');
});
