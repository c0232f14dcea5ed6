import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { exits, until } from '../jobs/support.ts';
import { createRepo } from '../support/repo.ts';
import { command } from '../support/team.ts';
import { listingsOf, ROOT } from './pages.ts';

const [RELAY, ANSWER] = listingsOf('docs/guides/testing.md').filter(({ runBy }) => runBy);

test("the testing guide's relay lets a person answer the command", async () => {
  const { root: cwd, env } = createRepo();
  const file = (name) => join(cwd, 'relay', name);

  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/partitur'));
  writeFileSync(join(cwd, 'relay.mjs'), RELAY.text);

  const child = spawn(process.execPath, ['relay.mjs'], { cwd, env });
  onTestFinished(() => void child.kill('SIGKILL'));

  let printed = '';
  child.stdout.on('data', (chunk) => (printed += chunk));
  await until(() => printed.split('\n').length > 2);
  for (const [, name, value] of printed.matchAll(/^export (\w+)=(.*)$/gm)) env[name] = value;

  writeFileSync(file('0001.answer.json'), ANSWER.text);
  const started = command(['run', 'What is here?'], { cwd, env });
  await until(() => existsSync(file('0002.request.txt')));
  writeFileSync(file('0002.answer.json'), '{"say": "One README."}');

  expect(readFileSync(file('0002.request.txt'), 'utf8')).toContain('README.md');
  expect((await exits(0, started)).stdout).toContain('One README.');
});
