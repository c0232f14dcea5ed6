import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planBatch, startBatch } from '../../src/index.ts';
import { fillCommand } from '../../src/jobs/batch/template.ts';
import { bash, complete, write } from '../../src/testing/index.ts';
import { createRepo } from '../support/repo.ts';
import { command, stage } from '../support/team.ts';
import { exits, fileOf, killOnce, stall } from './support.ts';

const ODD = "src/it's $(touch pwned) `x`.js";
const FILES = { 'src/a.js': 'var\n', 'src/hard.js': 'var\n', [ODD]: 'var\n', 'test/a.test.js': '' };

test('a batch survives kill -9, delivers a passing partial branch, and retries the rest', async () => {
  const crash = stall();
  const { cli, repo, model } = await stage((request) => {
    const file = fileOf(request);
    const done = [write(file, 'let\n'), complete()];

    if (file === ODD) return crash.or(done)();
    if (file === 'src/a.js') {
      const refused = [bash('curl localhost'), bash('true', { access: 'network' })];
      return request.step === 0 ? refused : [write('test/a.test.js', '// skipped\n'), ...done];
    }
    if (request.heard.includes('An earlier batch failed')) return done;
    return request.step === 0 ? complete() : [write(file, 'const\n'), complete()];
  }, FILES);

  const first = cli(
    ...['batch', '--each', 'src/*.js', 'Use let in {file}', '--team', '1', '--task-tries', '2'],
    ...['--task-check', 'grep -q let "{file}"', '--check', 'test ! -e pwned'],
    ...['--deny', 'Bash(curl *)', '--sandbox', 'off'],
  );
  await killOnce(() => crash.asked, first);
  crash.open = true;
  const { stdout } = await exits(1, cli('resume'));

  expect(stdout).toMatch(/^# Batch/);
  expect(stdout).toMatch(/2 of 3 files are done .* The check passed/);
  expect(stdout).toMatch(
    /\| `src\/hard.js` \| failed \| 2 \| \$\d.\d\d \| Not merged: `grep -q let/,
  );
  expect(stdout).toMatch(
    /weaken the checks\n\n- `test\/a.test.js` \(test\), in \w+ Use let in src\/a.js/,
  );
  expect(stdout).toMatch(
    /Denied\n\n- `src\/a.js`: `curl localhost` .*\n- `src\/a.js`: `with the network: true/,
  );
  for (const { heard } of model.requests) expect(heard.match(/Your file/g)).toHaveLength(1);

  const retry = JSON.parse((await exits(0, cli('batch', '--retry', '--format', 'json'))).stdout);
  expect(retry).toMatchObject({
    check: 'test ! -e pwned',
    files: [{ file: 'src/hard.js', state: 'completed' }],
    flagged: [{ file: 'test/a.test.js' }],
  });

  await exits(0, cli('land'));
  expect(['src/a.js', 'src/hard.js', ODD].map(repo.read)).toEqual(['let\n', 'let\n', 'let\n']);
  expect(repo.git('rev-list', '--count', 'HEAD')).toBe('4');
  expect((await exits(2, cli('batch', '--retry'))).stderr).toContain('nothing to retry');
});

test('a dry run needs no key, and reads a list as people save it, from a subfolder', async () => {
  const repo = createRepo(FILES);
  repo.write({ 'list.txt': '\uFEFFa.js\r\n\r\n./a.js\r\n../test/a.test.js\r\n' });
  const args = [
    'batch',
    '--list',
    '../list.txt',
    '--dry-run',
    'Port {stem}',
    '--task-check',
    'tsc {file}',
  ];

  const { stdout } = await exits(0, command(args, { cwd: join(repo.root, 'src'), env: repo.env }));

  expect(stdout).toMatch(/Port a\n.*Check: tsc src\/a.js\n.*Port a.test\n.*Tasks: 2\./s);
  expect(repo.git('branch')).toBe('* main');
});

test('globs choose and leave out committed files, and every task gets an id of its own', async () => {
  const repo = createRepo({ 'a b.js': '', 'A-b.js': '', '日本.js': '', 'x.min.js': '' });
  const plan = (options) =>
    planBatch({ cwd: repo.root, env: repo.env, template: 'Fix', ...options });

  const tasks = await plan({ each: ['*.js', '!*.min.js'] });

  expect(tasks.map(({ id }) => id)).toEqual(['a-b-js', 'a-b-js-2', 'js']);
  expect(tasks[1].subject).toBe('"a b.js": Fix');
  await expect(plan({ each: ['*.ts'] })).rejects.toThrow('No file matches "*.ts"');
  await expect(plan({ files: ['gone.js'] })).rejects.toThrow('No such files: gone.js');
  await expect(plan({ each: ['*'], template: ' ' })).rejects.toThrow('needs a template');
  await expect(plan({ each: ['*'], role: 'ghost' })).rejects.toThrow('no role "ghost"');
});

test('any file name reaches a check as one word', () => {
  const name = fc.string({ unit: fc.constantFrom(...'a \'"`$(){}\\;&*#\n'), minLength: 1 });
  const checks = ['printf %s {file}', 'printf %s "{file}"', `printf %s "$(printf %s. {file})"`];

  fc.assert(
    fc.property(name, fc.constantFrom(...checks), (file, check) => {
      const output = execFileSync('bash', ['--norc', '-c', fillCommand(check, file)], {
        encoding: 'utf8',
      });
      expect(output).toBe(check.includes('$(') ? `${file}.` : file);
    }),
    { seed: 6, numRuns: 60 },
  );
  expect(fillCommand('rm {file} {stem}-{name}', '-rf.js')).toBe('rm ./-rf.js ./-rf--rf.js');
});

test.each([
  'sh -c "cat {file}"',
  "sh -c 'cat {file}'",
  'echo `cat {file}`',
  'true # {file}',
  'cat <<E\n{file}\nE',
])('a name that could become code in %j is refused, and a plain one is not', (check) => {
  expect(() => fillCommand(check, ODD)).toThrow('could be read as code');
  expect(fillCommand(check, 'a.js')).toBe(check.replace('{file}', 'a.js'));
});

test('a secret in a template is masked like any other text for a model', async () => {
  const files = { 'a.js': '', '.gitignore': '.env', '.worktreeinclude': '.env' };
  const { repo, env, model } = await stage(() => [write('a.js', 'x'), complete()], files);
  repo.write({ '.env': 'TOKEN=correct-horse-battery' });

  const template = 'Take correct-horse-battery out of {file}';
  await (await startBatch({ cwd: repo.root, env, each: ['a.js'], template })).ended;

  expect(model.requests[0].heard).toContain('out of a.js');
  expect(model.requests[0].heard).not.toContain('correct-horse');
});
