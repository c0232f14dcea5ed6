import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { commandEnvironment } from '../../../src/workspace/shell/environment.ts';
import { needsBubblewrap } from '../../support/needs.ts';
import { writeFiles } from '../../support/repo.ts';
import { createStage } from './stage.ts';

const sandbox = 'auto';

function install(root, programs) {
  for (const [path, body] of Object.entries(programs)) {
    writeFiles(root, { [path]: `#!/bin/sh\n${body}\n` });
    fs.chmodSync(join(root, path), 0o755);
  }
}

const addToPath = (...folders) => vi.stubEnv('PATH', [...folders, process.env.PATH].join(':'));

describe.runIf(needsBubblewrap('what the sandbox contains'))('the sandbox', () => {
  test("runs a Node project's tests, and lets git read", async () => {
    const { bash } = await createStage(
      { sandbox },
      {
        'package.json': '{ "scripts": { "test": "node --test" } }',
        'a.test.js':
          "require('node:test')('writes', () => require('fs').writeFileSync('made', ''))",
      },
    );

    const result = await bash('npm test && git status --short && git log --format=%s');

    expect(result.text).toMatch(/pass 1.*\?\? made\nStart the project/s);
  });

  test("guarantee 22: keeps commands from the user's files, the refs and the pointer", async () => {
    const { bash, shell, repo, checkout, home, state } = await createStage({ sandbox });
    writeFiles(home, { 'diary.txt': 'private' });
    writeFiles(state, { 'journal.jsonl': 'private' });
    repo.write({ '.env': 'private' });
    const pointer = fs.readFileSync(join(checkout.root, '.git'), 'utf8');

    const { text } = await bash(`cat ~/diary.txt ${state}/journal.jsonl ${repo.root}/.env
      touch ${repo.root}/stray; git branch stray; git config core.fsmonitor evil; rm -rf .git`);
    const whileOpen = fs.readFileSync(join(checkout.root, '.git/config'), 'utf8');
    await shell.killAll(checkout);

    expect(text).not.toContain('private');
    expect(whileOpen).not.toContain('evil');
    expect(repo.git('status', '--short') + repo.git('branch', '--list', 'stray')).toBe('?? .env');
    expect(fs.readFileSync(join(checkout.root, '.git'), 'utf8')).toBe(pointer);
    expect((await bash('cat ~/diary.txt', { access: 'host' })).text).toBe('private');
  });

  test('has the network only on request, also beside a background command', async () => {
    const { bash, background } = await createStage({ sandbox });
    const server = createServer((_, response) => response.end()).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const connect = `: > /dev/tcp/127.0.0.1/${server.address().port}`;

    expect((await bash(connect)).isError).toBe(true);
    await background('sleep 120');
    expect((await bash(connect)).isError).toBe(true);
    expect((await bash(connect, { access: 'network' })).isError).toBe(false);
  });

  test('tells npm not to retry when there is no network', async () => {
    const { bash } = await createStage({ sandbox });
    const show = 'npm config get fetch-retries';

    expect((await bash(show)).text.trim()).toBe('0');
    expect((await bash(show, { access: 'network' })).text.trim()).toBe('2');
  });

  test('has the toolchains on PATH, without the credentials beside them', async () => {
    const { bash, home } = await createStage({ sandbox });
    install(home, {
      '.pyenv/shims/snake': 'exec ~/.pyenv/versions/3/bin/snake',
      '.pyenv/versions/3/bin/snake': 'echo pyenv',
      '.nvm/versions/node/v1/bin/knot': 'exec ~/.nvm/versions/node/v1/lib/knot',
      '.nvm/versions/node/v1/lib/knot': 'echo nvm',
      '.cargo/bin/rustup': 'exec ~/.rustup/toolchains/rustc',
      '.rustup/toolchains/rustc': 'echo rustup',
      '.local/share/pipx/tool/bin/tool': 'echo pipx',
      '.local/bin/other': '',
    });
    fs.symlinkSync('../share/pipx/tool/bin/tool', join(home, '.local/bin/tool'));
    const secrets = [
      '.cargo/credentials.toml',
      '.nvm/versions/node/v1/etc/npmrc',
      '.local/share/k',
    ];
    for (const path of secrets) writeFiles(home, { [path]: 'private' });
    const folders = ['.pyenv/shims', '.nvm/versions/node/v1/bin', '.cargo/bin', '.local/bin'];
    addToPath(...folders.map((folder) => join(home, folder)));
    vi.stubEnv('RUSTUP_HOME', undefined);

    const { text } = await bash(`snake; knot; rustup; tool; cd; cat ${secrets.join(' ')}`);

    expect(text).toMatch(/^pyenv\nnvm\nrustup\npipx\n/);
    expect(text).not.toContain('private');
    expect((await bash('touch ~/.pyenv/x')).text).toContain('Read-only');
  });

  test('mounts no home, state or checkout because PATH names it', async () => {
    const { bash, home, state, repo } = await createStage({ sandbox });
    const folders = [home, state, repo.root];
    for (const folder of folders) {
      writeFiles(folder, { 'lib/secret': 'private' });
      install(folder, { 'bin/hello': 'echo hello' });
    }
    addToPath(repo.scratch, ...folders, ...folders.map((folder) => join(folder, 'bin')));

    const { text } = await bash(`hello; cat ${folders.map((f) => `${f}/lib/secret`).join(' ')}`);

    expect(text).toMatch(/^hello\n/);
    expect(text).not.toContain('private');
  });

  test("lets the runtime's git write only the paths that it names", async () => {
    const { shell, checkout, options } = await createStage({ sandbox });
    const writable = ['objects', 'worktrees/slot-1'].map((path) =>
      join(options.repository.commonDir, path),
    );
    const git = async (args, paths) => {
      const [program, ...rest] = await shell.contain(['git', ...args], checkout, paths);
      return spawnSync(program, rest, { env: commandEnvironment(checkout) }).status;
    };
    writeFiles(checkout.root, { 'new.txt': 'new' });

    expect(await git(['add', '.'], [])).not.toBe(0);
    expect(await git(['add', '.'], writable)).toBe(0);
    expect(await git(['branch', 'stray'], writable)).not.toBe(0);
  });
});
