import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Checkout } from '../../../src/workspace/checkout.ts';
import { createCheckoutContext } from '../../../src/workspace/checkout-context.ts';
import { commandEnvironment } from '../../../src/workspace/shell/environment.ts';
import { Launcher } from '../../../src/workspace/shell/launcher.ts';
import { ShellProcess } from '../../../src/workspace/shell/shell-process.ts';
import { NO_GRANTS } from '../../../src/workspace/workspace.ts';
import { needsBubblewrap } from '../../support/needs.ts';
import { writeFiles } from '../../support/repo.ts';
import { BACKENDS, createStage, never, useBackend } from './stage.ts';

const sandbox = 'auto';

function install(root, programs) {
  for (const [path, body] of Object.entries(programs)) {
    writeFiles(root, { [path]: `#!/bin/sh\n${body}\n` });
    fs.chmodSync(join(root, path), 0o755);
  }
}

const addToPath = (...folders) => vi.stubEnv('PATH', [...folders, process.env.PATH].join(':'));

const granting = (grants) => ({ sandbox, grants: () => ({ ...NO_GRANTS, ...grants }) });

/** A server on the host's loopback, and the paths that it was asked for. */
async function service() {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    response.end();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return { port: server.address().port, paths };
}

const GET = `const [url, proxy] = process.argv.slice(2).map((text) => new URL(text));
require('http').get(proxy ?? url, proxy ? { path: url.href } : {}, (reply) => reply.resume()).on('error', () => {});`;
const direct = ({ port }, path) => `node get.js http://127.0.0.1:${port}/${path}`;
const proxied = (server, path) => `${direct(server, path)} $http_proxy`;

describe.runIf(needsBubblewrap('what the sandbox contains')).each(BACKENDS)('%s', (backend) => {
  useBackend(backend);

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
    writeFiles(home, { 'diary.txt': 'confidential' });
    writeFiles(state, { 'journal.jsonl': 'confidential' });
    repo.write({ '.env': 'confidential' });
    const pointer = fs.readFileSync(join(checkout.root, '.git'), 'utf8');

    const { text } =
      await bash(`cat ~/diary.txt ${home}/diary.txt ${state}/journal.jsonl ${repo.root}/.env
      touch ${repo.root}/stray; git branch stray; git config core.fsmonitor evil; touch .git/hooks/h
      mv .git moved; rm -rf .git`);
    const hooks = fs.readdirSync(join(checkout.root, '.git/hooks'));
    const whileOpen = fs.readFileSync(join(checkout.root, '.git/config'), 'utf8');
    await shell.killAll(checkout);

    expect(text).not.toContain('confidential');
    expect(whileOpen).not.toContain('evil');
    expect(hooks).toEqual([]);
    expect(repo.git('status', '--short') + repo.git('branch', '--list', 'stray')).toBe('?? .env');
    expect(fs.readFileSync(join(checkout.root, '.git'), 'utf8')).toBe(pointer);
    expect((await bash('cat ~/diary.txt', { access: 'host' })).text).toBe('confidential');
  });

  test('has the network only on request, also beside a background command', async () => {
    const { bash, background } = await createStage({ sandbox });
    const connect = `: > /dev/tcp/127.0.0.1/${(await service()).port}`;

    expect((await bash(connect)).isError).toBe(true);
    await background('sleep 120');
    expect((await bash(connect)).isError).toBe(true);
    expect((await bash(connect, { access: 'network' })).isError).toBe(false);
  });

  test("keeps commands from other checkouts, and from the credentials in git's settings", async () => {
    const { bash, context, repo, options } = await createStage({ sandbox });
    repo.git('remote', 'add', 'origin', 'https://ann:private-word@example.invalid/a.git');
    const sibling = new Checkout(context, 2);
    await sibling.reset(options.repository.head, 'keep');
    const folders = [sibling.root, sibling.tempDir, sibling.home.path];
    for (const folder of folders) writeFiles(folder, { theirs: 'secret' });

    const { text } =
      await bash(`for at in ${folders.join(' ')}; do cat $at/theirs; touch $at/mine; done
      cat .git/config ${options.repository.commonDir}/config | tr a-z A-Z`);

    expect(text).toContain('EXAMPLE.INVALID');
    expect(text).not.toMatch(/secret|PRIVATE-WORD/);
    expect(folders.filter((folder) => fs.existsSync(join(folder, 'mine')))).toEqual([]);
  });

  test('has a home and a temp folder that outlast a command, and writes any name in the worktree', async () => {
    const { bash, checkout } = await createStage({ sandbox });

    await bash('mkdir .vscode; echo a > ~/a; echo b > $TMPDIR/b; echo c | tee .vscode/c .mcp.json');

    expect((await bash('cat ~/a $TMPDIR/b .vscode/c .mcp.json')).text).toBe('a\nb\nc\nc\n');
    expect(fs.readFileSync(join(checkout.home.path, 'a'), 'utf8')).toBe('a\n');
  });

  test("holds an agent's commands and their git to the path rules, and not a check", async () => {
    const { bash, shell, checkout, state } = await createStage(
      granting({ deny: ['Read(.env)', 'Edit(./fixed/**)'] }),
      { 'a[1]/b/.env': 'SECRET', 'fixed/1.sql': 'one' },
    );

    const reading = await bash(`cat a*/b/.env; mv a* c; cat c/b/.env; echo two > fixed/1.sql
      git log -p; export GIT_ALTERNATE_OBJECT_DIRECTORIES=$(echo ${state}/links/*/objects)
      git cat-file --batch-all-objects --batch`);
    const git = await bash('touch new; git status --short; git show HEAD:fixed/1.sql');
    const command = 'cat a*/b/.env; git show HEAD:fixed/1.sql';
    const check = await shell.run({ command, checkout, timeoutMs: 30_000, signal: never });

    expect(reading.text).not.toContain('SECRET');
    expect(git.text).toBe('?? new\none');
    expect(fs.readFileSync(join(checkout.root, 'fixed/1.sql'), 'utf8')).toBe('one');
    expect(check.output).toBe('SECRETone');
  });

  test('can have a read-only worktree, and more paths to read', async () => {
    const { context, checkout, home, repo } = await createStage({ sandbox });
    // An environment in the checkout needs a mount point in the worktree.
    writeFiles(repo.root, { '.venv/pyvenv.cfg': '' });
    addToPath(join(repo.root, '.venv/bin'));
    writeFiles(home, { 'agent/program': 'shown', 'other/file': 'confidential' });
    const launcher = new Launcher({ ...context, sandbox });
    const command = `cat README.md ${home}/agent/program ${home}/other/file
      touch new ${home}/agent/new; rm README.md; touch ~/mine && git log --format=%s`;

    const given = { command, isReadOnly: true, shown: [join(home, 'agent')] };
    const launch = await launcher.launch(given, checkout, await launcher.prepare(checkout));
    const job = new ShellProcess(launch, `contract/${process.pid}`, never);
    await job.ended;

    const { output } = job.log.take((text) => text);
    expect(output).toMatch(/shown.*Start the project/s);
    expect(output).not.toContain('confidential');
    expect(fs.readdirSync(checkout.root).filter((name) => name[0] !== '.')).toEqual(['README.md']);
    expect(fs.readdirSync(join(home, 'agent'))).toEqual(['program']);
  });

  test('reaches a forwarded port, the hosts of Domain rules, and nothing else', async () => {
    const [forwarded, named, other] = await Promise.all([service(), service(), service()]);
    const { bash } = await createStage(
      granting({ forward: [forwarded.port], allow: [`Domain(127.0.0.1:${named.port})`] }),
      { 'get.js': GET },
    );

    await bash(`${direct(forwarded, 'a')}; ${proxied(named, 'b')}; ${direct(named, 'c')}
      ${proxied(other, 'd')}; ${direct(other, 'e')}`);

    expect([forwarded.paths, named.paths, other.paths]).toEqual([['/a'], ['/b'], []]);
  });

  test("gives set-up the user's registry and its password, and a command neither", async () => {
    const [registry, other] = await Promise.all([service(), service()]);
    const { bash, shell, checkout, home } = await createStage({ sandbox }, { 'get.js': GET });
    writeFiles(home, { '.npmrc': `registry=http://ann:open-sesame@127.0.0.1:${registry.port}/` });
    for (const name of ['npm_config_userconfig', 'NPM_CONFIG_USERCONFIG'])
      vi.stubEnv(name, undefined);
    const show = 'cat "$(npm config get userconfig)" | tr a-z A-Z';

    const command = `${show}; ${proxied(registry, 'a')}; ${proxied(other, 'b')}; ${direct(other, 'c')}`;
    const setUp = await shell.run({
      command,
      checkout,
      reach: [],
      timeoutMs: 30_000,
      signal: never,
    });
    const later = await bash(
      `${show}; cat ${checkout.privateDir}/settings/* | tr a-z A-Z; ${direct(registry, 'd')}`,
    );

    expect(setUp.output).toContain('OPEN-SESAME');
    expect(later.text).toContain('REGISTRY=HTTP://127');
    expect(later.text).not.toContain('OPEN-SESAME');
    expect([registry.paths, other.paths]).toEqual([['/a'], []]);
  });

  test("lets set-up change git's settings, but not those that git on the host reads", async () => {
    const { shell, checkout } = await createStage({ sandbox });
    const command = 'git config core.hooksPath .husky && git config core.hooksPath';

    const { output } = await shell.run({
      command,
      checkout,
      reach: [],
      timeoutMs: 30_000,
      signal: never,
    });

    expect(output).toBe('.husky\n');
    expect(fs.readFileSync(join(checkout.root, '.git/config'), 'utf8')).not.toContain('husky');
  });

  test('lends the packages of `pip install --user`', async () => {
    const { options, checkout, home } = await createStage({ sandbox: 'off' });
    writeFiles(home, { '.local/lib/python3.11/site-packages/mine.py': '' });
    const { shell } = createCheckoutContext({ ...options, sandbox });
    onTestFinished(() => shell.close());
    const command = 'cat $PYTHONUSERBASE/lib/*/site-packages/*.pth ~/.local/lib/*/*/mine.py';

    const { text } = await shell.runTool({ name: 'bash', input: { command } }, checkout, never);

    expect(text).toBe(
      `import site; site.addsitedir("${home}/.local/lib/python3.11/site-packages")\n`,
    );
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
    for (const path of secrets) writeFiles(home, { [path]: 'confidential' });
    const folders = ['.pyenv/shims', '.nvm/versions/node/v1/bin', '.cargo/bin', '.local/bin'];
    addToPath(...folders.map((folder) => join(home, folder)));
    vi.stubEnv('RUSTUP_HOME', undefined);

    const { text } = await bash(`snake; knot; rustup; tool; cd; cat ${secrets.join(' ')}`);

    expect(text).toMatch(/^pyenv\nnvm\nrustup\npipx\n/);
    expect(text).not.toContain('confidential');
    expect((await bash('touch ~/.pyenv/x')).text).toContain('Read-only');
  });

  test('mounts no home, state or checkout because PATH names it', async () => {
    const { bash, home, state, repo } = await createStage({ sandbox });
    const folders = [home, state, repo.root];
    for (const folder of folders) {
      writeFiles(folder, { 'lib/secret': 'confidential' });
      install(folder, { 'bin/hello': 'echo hello' });
    }
    addToPath(repo.scratch, ...folders, ...folders.map((folder) => join(folder, 'bin')));

    const { text } = await bash(`hello; cat ${folders.map((f) => `${f}/lib/secret`).join(' ')}`);

    expect(text).toMatch(/^hello\n/);
    expect(text).not.toContain('confidential');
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
