import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { exits, until } from '../jobs/support.ts';
import { createRepo, tempDir } from '../support/repo.ts';
import { command } from '../support/team.ts';

const ROOT = join(import.meta.dirname, '../..');
const GUIDE = readFileSync(join(ROOT, 'docs/guides/testing.md'), 'utf8');
const [SCRIPTED, RELAY, ANSWER] = [...GUIDE.matchAll(/```js(?:on)?\n(.*?)```/gs)].map(
  ([, code]) => code,
);

/** Runs a listing as a user who has installed the package would. */
async function follow(listing) {
  const { root: cwd } = await createRepo({ 'README.md': 'A sample.\n' });
  const env = { PATH: process.env.PATH, HOME: tempDir() };

  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/partitur'));
  writeFileSync(join(cwd, 'listing.mjs'), listing);

  const child = spawn(process.execPath, ['listing.mjs'], { cwd, env });
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, cwd, env };
}

test("the testing guide's scripted team finishes", async () => {
  const { child } = await follow(SCRIPTED);
  const [output] = await Promise.all([text(child.stdout), once(child, 'exit')]);

  expect(output).toBe('done\n');
});

test("the testing guide's relay lets a person answer the command", async () => {
  const { child, cwd, env } = await follow(RELAY);
  const file = (name) => join(cwd, 'relay', name);

  let printed = '';
  child.stdout.on('data', (chunk) => (printed += chunk));
  await until(() => printed.split('\n').length > 2);
  for (const [, name, value] of printed.matchAll(/^export (\w+)=(.*)$/gm)) env[name] = value;

  writeFileSync(file('0001.answer.json'), ANSWER);
  const started = command(['run', 'What is here?'], { cwd, env });
  await until(() => existsSync(file('0002.request.txt')));
  writeFileSync(file('0002.answer.json'), '{"say": "One README."}');

  expect(readFileSync(file('0002.request.txt'), 'utf8')).toContain('README.md');
  expect((await exits(0, started)).stdout).toContain('One README.');
});
