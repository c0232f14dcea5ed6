import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jobReport, startReview } from '../../src/index.ts';
import { bash, call, complete, read, write } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';
import { exits, killOnce, stall } from './support.ts';

const QUERY = "export const find = (id) =>\r\n  db.query('select * from t where id=' + id);\r\n";

const finding = (fields = {}) => ({
  file: 'src/find.js',
  line: 2,
  severity: 'high',
  title: 'SQL injection',
  explanation: 'The id reaches the query.',
  evidence: "where id=' + id",
  ...fields,
});
const handIn = (findings = [], result = 'My report.') =>
  call('complete_task', { result, findings });

/** A pull request on top of `files`. */
async function pullRequest(tasks, files = {}, changes = {}) {
  const team = await stage({ tasks }, { 'src/guard.js': 'checkAccess();\n', ...files });
  team.repo.git('switch', '--quiet', '--create', 'pr');
  team.repo.commit({
    'src/find.js': QUERY,
    'src/guard.js': '\n',
    'src/naïve.js': 'x\n',
    ...changes,
  });

  const review = async (options) => {
    const run = await startReview({ cwd: team.repo.root, env: team.env, ...options });
    await run.ended;
    return jobReport(run);
  };
  return { ...team, review };
}

const bodiesOf = (model) => JSON.stringify(model.requests.map(({ body }) => body));
const callsOf = (model, who) => model.requests.findLast((request) => request.who === who).calls;

test('a review survives kill -9 in its format, merges duplicates, exits by severity and tidies up', async () => {
  const crash = stall();
  const { cli, model, repo } = await pullRequest({
    security: { script: [read('src/find.js'), handIn([finding()], 'Security, in full.')] },
    correctness: {
      script: [
        crash.or(handIn([finding({ severity: 'low', title: 'Quoting', evidence: 'db.query(' })])),
      ],
    },
  });

  const reviewers = ['--reviewer', 'security', '--reviewer', 'correctness'];
  const first = cli('review', ...reviewers, '--format', 'json');
  await killOnce(() => crash.asked && first.output.stderr.includes('completed security'), first);
  crash.open = true;
  const resumed = await exits(5, cli('resume'));
  const { stdout } = await exits(0, cli('report'));

  expect(first.output.stdout).toBe('');
  expect(resumed.stderr).toContain('completed correctness');
  expect(stdout).toMatch(/1 finding\..*### high: SQL injection\n\nIn `src\/find.js:2`/s);
  expect(stdout).toContain('Security, in full.');

  const report = JSON.parse(resumed.stdout);
  expect(report).toMatchObject({ complete: true, unread: [], lines: { changed: 5, read: 5 } });
  expect(report.findings[0].remarks).toMatchObject([
    { reviewer: 'security', severity: 'high' },
    { reviewer: 'correctness', severity: 'low', title: 'Quoting' },
  ]);
  expect(model.requests.map(({ who }) => who)).not.toContain('lead');
  expect(repo.git('status', '--short')).toBe('');
  expect(repo.git('branch', '--list', 'partitur/*')).toBe('');
  expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('a finding that does not exist is refused at once, and so is a review with no list', async () => {
  const bad = [
    finding({ file: 'src/ghost.js' }),
    finding({ line: 3 }),
    finding({ file: 'src/twice.js', evidence: 'run()' }),
    finding({ evidence: 'eval(id)' }),
  ];
  const removed = finding({
    file: './src/guard.js',
    line: 1,
    removed: true,
    evidence: 'checkAccess()',
  });
  const overLines = finding({ line: 1, evidence: '(id) =>\n db.query(' });
  const { review, model } = await pullRequest(
    { security: { script: [complete('It is bad.'), handIn(bad), handIn([removed, overLines])] } },
    { 'src/twice.js': 'run();\nrest();\nrun();\n' },
  );

  const { data } = await review({ reviewers: ['security'], failOn: 'critical' });

  const [prose, refusal] = callsOf(model, 'security');
  expect(prose).toMatchObject({ failed: true, text: expect.stringContaining('findings') });
  expect(refusal.text).toMatch(/no such file.*ends at line 2.*but on lines 1, 3.*not in the file/s);
  expect(data.findings).toMatchObject([{ side: 'head' }, { file: 'src/guard.js', side: 'base' }]);
  expect(data.exit_code).toBe(0);
});

test('a miscounted line is corrected from its quote, with no further model call', async () => {
  const { review, model } = await pullRequest({
    security: { script: [handIn([finding({ line: 1 })])] },
  });

  const { data } = await review({ reviewers: ['security'] });

  expect(data.findings).toMatchObject([{ line: 2, remarks: [{ line: 2 }] }]);
  expect(model.requests).toHaveLength(1);
});

test("a review's progress shows neither its own paperwork nor the findings' encoding", async () => {
  const { cli } = await pullRequest({ tests: { script: [handIn([finding()])] } });

  const { stderr } = await exits(5, cli('review', '--reviewer', 'tests'));

  expect(stderr).toMatch(/completed tests: My report\.$/m);
  expect(stderr).not.toContain('req_1');
});

test('a failed reviewer makes the review incomplete, never clean', async () => {
  const { review } = await pullRequest({
    security: { script: [call('fail_task', { reason: 'Too large.' })] },
    tests: { script: [handIn()] },
  });

  const { data, markdown } = await review({ reviewers: ['security', 'tests'] });

  expect(data).toMatchObject({ complete: false, exit_code: 1, findings: [], unread: [] });
  expect(markdown).toMatch(/\*\*Incomplete\*\*: no review from security.*Too large/s);
  expect(markdown).not.toContain('0 findings');
});

test('a review takes its instructions from the base, and runs and changes nothing', async () => {
  const role = (prompt) =>
    `---\nname: auditor\ndescription: Audits\ntools: Read, Bash, Write\n---\n${prompt}\n`;
  const attempts = [
    write('x', ''),
    bash('touch x'),
    read('.env'),
    call('git_read', { command: 'log' }),
  ];
  const { review, model, repo, open } = await pullRequest(
    { auditor: { script: [attempts, handIn()] } },
    {
      'docs/rules.md': 'rule-of-the-base',
      'AGENTS.md': '@docs/rules.md',
      '.claude/agents/auditor.md': role('role-of-the-base'),
      'partitur.json': '{"setup": "exit 1", "check": "exit 1", "team": 2, "allow": ["Bash"]}',
      '.mcp.json': '{"mcpServers": {"db": {"command": "touch", "args": ["started"]}}}',
      '.gitignore': '.env',
      '.worktreeinclude': '.env',
    },
    {
      'docs/rules.md': 'rule-of-the-change',
      '.claude/agents/auditor.md': role('role-of-the-change'),
    },
  );
  repo.write({ '.env': 'A=1' });

  const { data } = await review({ range: 'main..pr', reviewers: ['Auditor'], trust: true });

  expect(callsOf(model, 'auditor').map(({ failed }) => failed)).toEqual([true, true, true, false]);
  expect(bodiesOf(model)).toMatch(/rule-of-the-base.*role-of-the-base/);
  expect(bodiesOf(model)).not.toMatch(/[^+]r[ou]le-of-the-change/);
  expect(existsSync(join(repo.root, 'started'))).toBe(false);
  expect(data.complete).toBe(true);
  expect((await (await open()).status()).check).toBeNull();
});

test("the base's budget needs trust, and nobody is told to trust the change", async () => {
  const settings = { 'partitur.json': '{"budget": 999, "check": "npm test"}' };
  const { review, open } = await pullRequest({ tests: { script: [handIn()] } }, settings);
  const warnings = [];

  await review({ reviewers: ['tests'], onWarning: (warning) => warnings.push(warning) });

  expect((await (await open()).status()).budget_usd).toBe(20);
  expect(warnings).toEqual([expect.stringMatching(/^The review goes .*--trust:\n.*budget: 999$/)]);
});

test('an unknown reviewer or an empty range is refused before any model call', async () => {
  const { review, model } = await pullRequest({});

  await expect(review({ reviewers: ['style'] })).rejects.toThrow(/style.*correctness, security/);
  await expect(review({ range: 'pr..pr' })).rejects.toThrow('changes no file');
  expect(model.requests).toEqual([]);
});

test('a file that a rule hides is named as skipped, and reaches no reviewer', async () => {
  const settings = JSON.stringify({ permissions: { deny: ['Read(./private/**)'] } });
  const { review, model } = await pullRequest(
    { security: { script: [handIn()] } },
    { '.claude/settings.json': settings, 'private/pay.txt': 'SECRET-old\n' },
    { '.claude/settings.json': '{}', 'private/pay.txt': 'SECRET-new\n', 'a.pem': 'SECRET-key\n' },
  );

  const report = await review({ reviewers: ['security'], config: { deny: ['Read(*.pem)'] } });

  expect(bodiesOf(model)).not.toContain('SECRET-');
  expect(report.data).toMatchObject({
    skipped: ['a.pem', 'private/pay.txt'].map((file) => ({ file, reason: 'denied' })),
  });
});
