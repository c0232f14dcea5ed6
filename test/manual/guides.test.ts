// Follows the README and each guide from top to bottom, in a copy of the demo's project.
//
//   ```console          Each `$ ` line is run, and the lines below it are what it prints. A line
//                       of `...` stands for the progress log, and `[exit code N]` for a failure.
//   ```js NAME          Is saved as NAME, which a later command must use.
//   <!-- run by FILE -->  Before any other listing, names the test or script that runs it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '../../src/testing/index.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { createRepo } from '../support/repo.ts';
import { expectShown, listingsOf, PROGRESS, ROOT } from './pages.ts';
import { SCENES } from './scenes.ts';

const GUIDES = fs.readdirSync(join(ROOT, 'docs/guides')).map((name) => `docs/guides/${name}`);
const PAGES = ['README.md', ...GUIDES];
const COMMAND = /^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)/gm;

const isSession = ({ language, runBy }) => language === 'console' && !runBy;

/** A reader's shell, with `partitur` installed both as a command and in the project. */
function openShell() {
  const repo = createRepo(null);
  fs.cpSync(join(ROOT, 'fixtures/demo/project'), repo.root, { recursive: true });
  repo.git('config', 'user.name', 'You');
  repo.git('config', 'user.email', 'you@example.com');
  repo.commit({ '.gitignore': 'node_modules\n' }, 'Start the project');
  fs.mkdirSync(join(repo.root, 'node_modules'));
  fs.symlinkSync(ROOT, join(repo.root, 'node_modules/partitur'));

  const bin = join(repo.scratch, 'bin');
  const install = (name, source) => fs.writeFileSync(join(bin, name), source, { mode: 0o755 });
  fs.mkdirSync(bin);
  install('partitur', `#!/bin/sh\nexec node "${ROOT}/dist/partitur.js" "$@"\n`);

  const { PARTITUR_HOME, ...env } = { ...repo.env, PATH: bin + delimiter + repo.env.PATH };
  let [cwd, child, output] = [repo.root, undefined, ''];
  const signal = (name) => child?.exitCode === null && process.kill(-child.pid, name);
  onTestFinished(() => void signal('SIGKILL'));

  async function run(command) {
    const script = `trap 'printf %s "$PWD" >&3' EXIT; exec 2>&1; set -o pipefail; ${command}`;
    const stdio = ['ignore', 'pipe', 'ignore', 'pipe'];
    child = spawn('bash', ['-c', script], { cwd, env, stdio, detached: true });

    output = '';
    child.stdout.setEncoding('utf8').on('data', (chunk) => (output += chunk));

    const [folder, [code]] = await Promise.all([text(child.stdio[3]), once(child, 'close')]);
    cwd = folder;

    return (output + (code === 0 ? '' : `[exit code ${code}]\n`))
      .replaceAll(repo.root, '/home/you/chores')
      .replaceAll(env.HOME, '/home/you')
      .replaceAll(repo.scratch, '/home/you')
      .replaceAll(ROOT, '/home/you/partitur')
      .replace(/ +$/gm, '');
  }

  return { repo, env, install, run, printed: () => output, pressCtrlC: () => signal('SIGINT') };
}

async function replay(session, shell) {
  let real = '';

  for (const [, command, shown] of session.matchAll(COMMAND)) {
    const output = await shell.run(command);
    const short = output.replace(PROGRESS, '...\n').replace(/^(\.\.\.\n)+/gm, '...\n');
    real += `$ ${command}\n${/^\.\.\.$/m.test(shown) ? short : output}`;
  }
  return real;
}

test.for(PAGES)('something runs each listing of %s', (page) => {
  const listings = listingsOf(page);

  const isRun = ({ runBy, file }, index) =>
    runBy
      ? fs.existsSync(join(ROOT, runBy))
      : file &&
        listings.slice(index).some((later) => isSession(later) && later.text.includes(file));

  expect(listings.filter((each, index) => !isSession(each) && !isRun(each, index))).toEqual([]);
});

test.runIf(needsBubblewrap("the guides' listings")).for(PAGES)(
  '%s shows what its commands print',
  { timeout: 600_000 },
  async (page) => {
    const shell = openShell();
    const model = await startScriptedModel(await SCENES[basename(page, '.md')](shell));
    onTestFinished(() => model.close());
    Object.assign(shell.env, model.env);

    const sessions = [];
    for (const listing of listingsOf(page)) {
      if (listing.file) shell.repo.write({ [listing.file]: listing.text });
      if (isSession(listing))
        sessions.push({ ...listing, real: await replay(listing.text, shell) });
    }

    expect(model.rejections).toEqual([]);
    expectShown(page, sessions);
  },
);
