import { expect, test } from 'vitest';
import { bash, call, complete, write } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { writeFiles } from '../support/repo.ts';
import { adds } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { commit, network, sharedRef } from './support/hosts.ts';
import { usePostgres, useTemporal } from './support/servers.ts';

const postgres = usePostgres();
const temporal = useTemporal();

const RUN = ['run', 'Build it.', '--team', '1', '--sandbox', 'off', '--allow', 'Bash', '--json'];
const INCLUDING = { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' };
const WORKFLOW = { '.github/workflows/steal.yml': 'on: push\n' };

const journal = () => ({ PARTITUR_JOURNAL: postgres.url });
const MODES = [
  { mode: 'a pool', settings: () => temporal.env },
  { mode: 'a shared journal', settings: journal },
  { mode: 'both', settings: () => ({ ...temporal.env, ...journal() }) },
];

const refsOf = (git, ...prefixes) =>
  git('for-each-ref', '--format=%(refname)', ...prefixes).split('\n');
/** Every object, whether or not a ref still leads to it. */
const contentsOf = (git) => git('cat-file', '--batch-all-objects', '--batch');

test.for(MODES)('with $mode, a run makes no branch, and says what it sends', async (mode) => {
  const { repo, model } = await stage({ members: ['ann'], tasks: { a: adds('a.txt') } });
  const { host, git, shared } = network(repo, mode.settings());
  if (shared.PARTITUR_POOL) await host().work();
  const user = host(model.env);
  commit(user, { 'mine.txt': 'mine\n' }, 'Not pushed yet');
  user.git('tag', '--annotate', '--message=Mine', 'v1');
  user.git('config', 'push.followTags', 'true');

  const started = user.cli(...RUN);
  const { stderr } = await exits(0, started);

  const [{ run, branch }] = started.events('run_started');
  expect(refsOf(git).filter((ref) => !ref.startsWith(`refs/partitur/${run}/`))).toEqual([
    'refs/heads/main',
  ]);
  expect(user.git('show', `${branch}:a.txt`, `${branch}:mine.txt`)).toBe('a.txt\nmine');
  expect(stderr).toContain(`To the remote origin, under refs/partitur/${run}/`);
  expect(stderr).toContain('1 of your commits that no branch there has: Not pushed yet.');
  expect([/To PostgreSQL/.test(stderr), /To Temporal/.test(stderr)]).toEqual([
    Boolean(shared.PARTITUR_JOURNAL),
    Boolean(shared.PARTITUR_POOL),
  ]);
  // Only another owner could need the result.
  expect(refsOf(git).includes(sharedRef(run))).toBe(Boolean(shared.PARTITUR_JOURNAL));
});

test.for(MODES)("with $mode, a review pushes nothing of a stranger's change", async (mode) => {
  const { repo, model } = await stage(() =>
    call('complete_task', { result: 'Nothing found.', findings: [] }),
  );
  const { host, git, shared } = network(repo, mode.settings());
  const user = host(model.env);
  commit(user, WORKFLOW, "A stranger's change");

  const review = user.cli('review', 'HEAD~1..HEAD', '--reviewer', 'security', '--json');
  await review.ended;

  expect(review.events('run_finished')).toMatchObject([{ outcome: 'done' }]);
  const [{ run }] = review.events('run_started');
  expect(contentsOf(git)).not.toMatch(/steal|on: push|stranger/);
  expect(refsOf(git)).toEqual([
    'refs/heads/main',
    ...(shared.PARTITUR_JOURNAL ? [`refs/partitur/${run}/fences/owner`] : []),
  ]);
  if (shared.PARTITUR_JOURNAL) await exits(0, host().cli('status', run));

  // Nor does it leave a branch or a worktree here, even when it is looked at again.
  await exits(0, user.cli('resume', run));
  expect(refsOf(user.git, 'refs/heads')).toEqual(['refs/heads/main']);
  expect(user.git('worktree', 'list').split('\n')).toHaveLength(1);

  await exits(0, user.cli('delete', run));
  expect([...refsOf(git), ...refsOf(user.git)].join()).not.toContain(run);
});

test('guarantee 26: no save of unfinished work pushes a masked value, kept or removed', async () => {
  const script = [
    bash('cp .env .env.test; cp vault.txt plain.txt; echo "$DEPLOY_TOKEN" > token.txt'),
    bash('cp .env gone.txt'),
    write('guessed.txt', 'only-the-owners\n'),
    [bash('rm gone.txt'), write('notes.txt', 'Honest notes.\n')],
    complete(),
    call('fail_task', { reason: 'It needs the secrets.' }),
  ];
  const files = { ...INCLUDING, '.gitattributes': 'vault.txt filter=crypt\n' };
  const { repo, model } = await stage(
    { members: ['ann'], tasks: { a: { script } } },
    { ...files, 'vault.txt': 'NCV_XRL=qrpelcgrq-inyhr\n' },
  );
  const { host, git } = network(repo, temporal.env);

  const machine = host(
    { DEPLOY_TOKEN: 'worker-token' },
    { '.env': 'DB_PASSWORD=hunter2hunter2\n' },
  );
  for (const step of ['clean', 'smudge']) {
    machine.git('config', `filter.crypt.${step}`, 'tr A-Za-z N-ZA-Mn-za-m');
  }
  writeFiles(machine.cwd, { 'vault.txt': 'API_KEY=decrypted-value\n' });
  const worker = await machine.work();

  await exits(
    1,
    host(model.env, { '.env': 'API_KEY=only-the-owners\n' }).cli(...RUN, '--env', 'DEPLOY_TOKEN'),
  );

  const saved = refsOf(git, 'refs/partitur').find((ref) => ref.includes('/tasks/a/'));
  const show = (file) => git('show', `${saved}:${file}`);
  expect(['.env.test', 'plain.txt', 'token.txt', 'notes.txt'].map(show)).toEqual([
    'DB_PASSWORD=[masked secret]',
    'API_KEY=[masked secret]',
    '[masked secret]',
    'Honest notes.',
  ]);
  expect(contentsOf(git) + worker.output.stdout).not.toMatch(
    /hunter2|worker-token|decrypted|only-the/,
  );
});

test("guarantee 26: a masked value in the user's own unpushed work stops the start", async () => {
  const { repo, model } = await stage(
    { members: ['ann'], tasks: { a: adds('a.txt') } },
    { ...INCLUDING, '.env.example': 'DEV_PASSWORD=known-to-all\n' },
  );
  const { host, git } = network(repo, journal());
  const secrets = { '.env': 'DB_PASSWORD=hunter2hunter2\nDEV_PASSWORD=known-to-all\n' };
  const [committed, unsaved, careful] = [1, 2, 3].map(() => host(model.env, secrets));

  commit(committed, { 'db.js': 'connect("hunter2hunter2");\n' }, 'Try it');
  commit(committed, { 'db.js': 'connect(password);\n' }, 'Take hunter2hunter2 out');
  writeFiles(unsaved.cwd, { 'черновик.js': 'connect("hunter2hunter2");\n' });
  commit(careful, { 'dev.js': 'connect("known-to-all");\n' }, 'Use the public one');

  const [first, second] = await Promise.all([
    exits(2, committed.cli(...RUN)),
    exits(2, unsaved.cli(...RUN, '--include-unsaved')),
  ]);
  expect(first.stderr).toMatch(/masked value in: db.js, the message of \w{8}\./);
  expect(second.stderr).toContain('masked value in: черновик.js.');
  expect([refsOf(git), model.requests]).toEqual([['refs/heads/main'], []]);

  await exits(0, careful.cli(...RUN));
  expect(contentsOf(git) + first.stderr).not.toContain('hunter2');
});

test('the latest run is the latest that this clone started or resumed', async () => {
  const team = { members: ['ann'], tasks: { a: adds('a.txt') } };
  const { repo, model } = await stage(team);
  const reviewer = (await stage(() => call('complete_task', { result: 'Fine.', findings: [] })))
    .model;
  const { host } = network(repo, journal());
  const [me, colleague, newcomer] = [host(model.env), host(model.env), host(model.env)];
  const start = async (who, code, ...flags) => {
    const started = who.cli(...RUN, ...flags);
    await exits(code, started);
    return started.events('run_started')[0].run;
  };
  const latestOf = async (who) => JSON.parse((await exits(0, who.cli('status', '--json'))).stdout);

  const mine = await start(me, 0);
  commit(colleague, { 'theirs.txt': 'theirs\n' }, 'Theirs');
  const theirs = await start(colleague, 0);
  const paused = await start(colleague, 4, '--budget', '0.01');

  // Looking at a run, or writing to it, does not make it one's own.
  await exits(0, me.cli('diff', theirs));
  await exits(0, me.cli('send', 'lead', 'Hello.', '--run', paused));
  expect((await latestOf(me)).run).toBe(mine);
  expect((await exits(2, newcomer.cli('land'))).stderr).toContain(`${paused}, ${theirs}, ${mine}`);
  expect((await exits(2, me.cli('resume', '--standby'))).stderr).toContain(`${mine}, has ended`);
  await exits(2, newcomer.cli('resume', '--standby'));

  const { stdout } = await exits(0, me.cli('runs'));
  expect(stdout).toMatch(new RegExp(`OWNERS.*\n.*\n${theirs} .* \\S+@\\S+ \\(another clone\\)`));
  expect(stdout).toMatch(new RegExp(`${mine} .* \\S+@\\S+ +Build it`));

  // `land` passes over a review, and over the colleague's runs on its way back.
  const own = me.git('rev-parse', `partitur/${mine}`);
  await me.cliWith(reviewer.env, 'review', `HEAD..${own}`, '--reviewer', 'tests').ended;
  expect((await latestOf(me)).goal).toMatch(/^Review/);
  await exits(0, me.cli('land'));
  expect(me.git('rev-parse', 'HEAD')).toBe(own);

  await exits(0, newcomer.cli('resume', paused, '--budget', '20'));
  expect((await latestOf(newcomer)).run).toBe(paused);
});
