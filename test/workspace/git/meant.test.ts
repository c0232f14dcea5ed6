import { execFileSync, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Worktree } from '../../../src/workspace/git/worktree.ts';
import { unsavedIn } from '../../../src/workspace/git/worktree-changes.ts';
import { needs } from '../../support/needs.ts';
import { writeFiles } from '../../support/repo.ts';
import { existsIn, filesAt, isolatedRepo, leaseOf, never, readIn, startRun } from './support.ts';

const hasLfs = needs(
  'Secrets under Git LFS',
  spawnSync('git', ['lfs', 'version']).status === 0,
  'Install git-lfs.',
);

const SECRET = 'correct-horse-battery';
const ENV = `DB_PASSWORD=${SECRET}\nADMIN_PIN=4711\n`;
const NONE = { kind: 'unconfirmed', ignored: [], large: [], unstorable: [] };

/** An open lease, and the steps that its agent and the task's chart take. */
async function working(repo, options = {}) {
  const run = await startRun(repo, options);
  const lease = await run.open(leaseOf('a'));

  return {
    ...run,
    lease,
    root: run.rootOf(lease),
    sh: (command) => run.bash(lease, command),
    write: (path, content = 'text\n') => run.tool({ lease }, 'write_file', { path, content }),
    handIn: (message = 'a') => run.workspace.commitLease(lease, message),
    sync: (tip = run.base) => run.workspace.syncLease(lease, tip, null, never),
    otherLands: (files) => run.deliver(leaseOf('b', 2), files),
  };
}

function withSecrets(files = {}) {
  const repo = isolatedRepo({ '.gitignore': '.env\n', '.worktreeinclude': '.env\n', ...files });
  repo.write({ '.env': ENV });
  return repo;
}

/** Every object that a ref leads to, without the zeros of UTF-16. */
function reachable(repo) {
  const input = repo.git('rev-list', '--objects', '--no-object-names', '--glob=refs/*');
  const options = { cwd: repo.root, env: repo.env, input, maxBuffer: 2 ** 26 };
  return execFileSync('git', ['cat-file', '--batch'], options).toString().replaceAll('\0', '');
}

describe('secrets', () => {
  test.each([
    ['a copy', 'cp .env .env.example', '.env.example'],
    ['a binary file', "(printf '\\0\\377'; cat .env) > a.bin", 'a.bin'],
    ['a long file', '(head -c 131000 /dev/zero; yes | head -c 5; cat .env) > a.bin', 'a.bin'],
    ['UTF-16', 'iconv -t UTF-16 .env > a.txt', 'a.txt'],
    ['a link', `ln -s ${SECRET} link`, 'link'],
    ['a name', `touch ${SECRET}.txt`, '[masked secret].txt'],
    ['a short password after its name', 'tail -1 .env > pin', 'pin'],
  ])('guarantee 26: in %s, one is sent back and is in no ref', async (_, command, file) => {
    const { repo, workspace, lease, sh, handIn } = await working(withSecrets());
    await sh(`${command}; echo work > work.txt`);

    expect(await handIn()).toEqual({ kind: 'secret', files: [file] });
    const { savedRef } = await workspace.closeLease(lease);

    expect(filesAt(repo, savedRef)).toContain('work.txt');
    expect(reachable(repo)).not.toMatch(/correct-horse|PIN=4711/);
  });

  test('guarantee 26: a merge leaves the real value in the worktree, and in no ref', async () => {
    const run = await working(withSecrets({ conf: 'a\n\n\n\n\nb\n' }));
    await run.sh('cat .env >> conf');
    await run.sync(await run.otherLands({ conf: 'A\n\n\n\n\nb\n' }));

    expect(readIn(run.root, 'conf')).toBe(`A\n\n\n\n\nb\n${ENV}`);
    expect(reachable(run.repo)).not.toContain(SECRET);

    await run.write('conf', 'DB_PASSWORD=\n');
    expect(await run.handIn(`Use ${SECRET}`)).toMatchObject({ files: ['conf'], kind: 'committed' });
    expect(reachable(run.repo)).not.toContain(SECRET);
  });

  test('work that is rebuilt from a save has masks, which are sent back too', async () => {
    const { workspace, lease, base, root, sh, handIn } = await working(withSecrets());
    await sh('cp .env copy');
    await workspace.snapshotLease(lease);
    rmSync(root, { recursive: true });
    await workspace.restoreLease(lease, base, null);

    expect(readIn(root, 'copy')).toBe('DB_PASSWORD=[masked secret]\nADMIN_PIN=[masked secret]\n');
    expect(await handIn()).toEqual({ kind: 'secret', files: ['copy'] });
  });

  test('a value that the base holds, and a short one without its name, are free', async () => {
    const { sh, handIn } = await working(withSecrets({ 'compose.yml': `pw: ${SECRET}\n` }));
    await sh('head -1 .env > copy; echo port 4711 > port');
    expect(await handIn()).toMatchObject({ kind: 'committed', files: ['copy', 'port'] });

    await sh('cp .env copy');
    expect(await handIn()).toEqual({ kind: 'secret', files: ['copy'] });
  });

  test('a file that a filter encrypts may hold one, and its plain copy may not', async () => {
    const repo = isolatedRepo();
    for (const way of ['clean', 'smudge'])
      repo.git('config', `filter.crypt.${way}`, 'tr a-z n-za-m');
    repo.commit({ '.gitattributes': '*.vault filter=crypt\n', 'a.vault': `PASSWORD=${SECRET}\n` });
    const { sh, handIn } = await working(repo, { encrypted: ['a.vault'] });

    await sh('echo more >> a.vault; cp a.vault plain');
    expect(await handIn()).toEqual({ kind: 'secret', files: ['plain'] });
    await sh('rm plain');
    expect(await handIn()).toMatchObject({ kind: 'committed', files: ['a.vault'] });
  });

  test.runIf(hasLfs)('a file under Git LFS may not hold one', async () => {
    const repo = withSecrets({ '.gitattributes': '*.bin filter=lfs\n' });
    repo.git('lfs', 'install', '--local', '--skip-repo');
    const { sh, handIn } = await working(repo);
    // The value lies across two of the pieces in which a file is read.
    await sh('(head -c 65520 /dev/zero; head -1 .env) > a.bin');

    expect(await handIn()).toEqual({ kind: 'secret', files: ['a.bin'] });
  });
});

describe('files that would be left out', () => {
  const ignoring = () => isolatedRepo({ '.gitignore': 'lib/\ndist/\n*.log\n*.o\n', 'a.js': '' });

  test('guarantee 26: an ignored file is named at the write, and once at the hand-in', async () => {
    const run = await working(ignoring());
    expect((await run.write('web/lib/a.js')).text).toContain('Git ignores web/lib/a.js');
    expect((await run.write('web/main.js')).text).toBe('Wrote 5 bytes to web/main.js.');

    // A crash may make the same hand-in run again, before the agent has heard.
    for (const _repeat of [1, 2]) {
      expect(await run.handIn()).toEqual({ ...NONE, ignored: ['web/lib/a.js'] });
    }
    await run.sync();
    await run.workspace.close();

    const { workspace } = await startRun(run.repo);
    await workspace.restoreLease(run.lease, run.base, null);
    expect(await workspace.commitLease(run.lease, 'a')).toMatchObject({ files: ['web/main.js'] });
  });

  test("guarantee 26: a command's source files are named, and a build's are not", async () => {
    const { sh, write, handIn } = await working(ignoring());
    await write('build.sh', 'mkdir -p dist lib; touch dist/a.js lib/built.js');
    await sh('sh build.sh > build.log && cat dist/a.js; printf "\\0" > a.o');
    await sh('cat lib/built.js; mkdir -p web/lib; mv a.js web/lib; cd web/lib; echo b > "b c.js"');

    expect(await handIn()).toEqual({ ...NONE, ignored: ['web/lib/a.js', 'web/lib/b c.js'] });
  });

  test('so is work that moves to an ignored folder, or that the tip comes to ignore', async () => {
    const run = await working(isolatedRepo({ '.gitignore': 'lib/\n', 'src/util/a.js': '' }));
    writeFiles(run.root, { 'gen/b.js': '' });
    await run.sh('mv src/util src/lib');
    await run.sync(await run.otherLands({ '.gitignore': 'lib/\ngen/\n' }));

    expect(await run.handIn()).toEqual({ ...NONE, ignored: ['gen/b.js', 'src/lib/a.js'] });
  });

  test('guarantee 26: odd names are named once, and outlast a merge', async () => {
    const run = await working(ignoring());
    expect((await run.write('git~1/x')).text).toContain('cannot store');
    await run.write('.partitur-draft');
    await run.write('lib/kept.js');
    await run.sh('mkdir -p .GIT fake/a/.git; touch .GIT/x fake/a/.git/HEAD');
    await run.sh('git init -q inner; touch inner/a; git init -q x/git~1');

    const unstorable = [
      '.GIT/x',
      'fake/a/.git',
      'git~1/x',
      'inner/.git',
      'x/git~1/',
      'x/git~1/.git',
    ];
    expect(await run.handIn()).toEqual({ ...NONE, ignored: ['lib/kept.js'], unstorable });
    await run.sync(await run.otherLands({ '.gitignore': '' }));

    expect(unstorable.filter((path) => !existsIn(run.root, path))).toEqual([]);
    expect((await run.handIn()).files).toEqual(['.partitur-draft', 'inner/a', 'lib/kept.js']);
  });

  test('a very large new file goes back once, and a moved one does not', async () => {
    const { sh, handIn, sync } = await working(isolatedRepo({ old: Buffer.alloc(6e6, 1) }));
    await sh('mv old moved; head -c 6000000 /dev/zero > dump');

    expect(await handIn()).toEqual({ ...NONE, large: ['dump'] });
    await sync();
    expect((await handIn()).files).toEqual(['dump', 'moved', 'old']);
  });
});

describe('what nobody meant', () => {
  test('guarantee 26: by-products stay out, unless tracked, written or asked for', async () => {
    const run = await working(isolatedRepo({ 'old.pyc': 'a', '.gitignore': '!Kept.class\n' }));
    await run.write('__pycache__/[meant].pyc');
    writeFiles(run.root, {
      ...{ 'old.pyc': 'b', 'Kept.class': '', 'Other.class': '', '__pycache__/a.pyc': '' },
      ...{ 'target/CACHEDIR.TAG': '', 'target/debug/app': '', 'src/__pycache__/b.pyc': '' },
    });
    await run.sync(await run.otherLands({ other: '' }));

    expect(existsIn(run.root, 'target/debug/app')).toBe(true);
    expect((await run.handIn()).files).toEqual([
      'Kept.class',
      '__pycache__/[meant].pyc',
      'old.pyc',
    ]);
  });

  test('guarantee 26: a file that only git would change stays as it is', async () => {
    const repo = isolatedRepo({ 'a.txt': 'a\r\n', 'b.txt': 'b\r\n', 'c.bat': 'c\r\nc\n' });
    repo.write({ '.gitattributes': '*.txt text\n*.bat text eol=crlf\n' });
    repo.git('add', '.gitattributes');
    repo.git('commit', '--quiet', '--message', 'Add rules');
    const { repository, root, sh, handIn } = await working(repo);
    await sh('touch -d 2001-01-01 a.txt c.bat; echo more >> b.txt; mkdir __pycache__');
    writeFiles(root, { '__pycache__/a.pyc': '' });

    expect((await handIn()).files).toEqual(['b.txt']);
    expect(await unsavedIn(new Worktree(repository, root))).toEqual([]);
  });
});
