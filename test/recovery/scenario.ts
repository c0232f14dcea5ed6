import { expect } from 'vitest';
import { bash, call, complete, read, send, write } from '../../src/testing/index.ts';

/**
 * A small run that passes through every chart: a proposal, a plan, a subagent, a permission
 * request, mail, a conflict, a red check and a shutdown. Its agents look before they repeat a
 * change, so it has one end wherever it crashes.
 */

/** All exist from the start, or a change that crashes keep cutting would be a repeated failure. */
export const FILES = {
  'parts.txt': 'none yet\n',
  'builds.txt': '',
  'index.txt': '',
  'manual.txt': '',
};

export const SETTINGS = {
  check: '! grep -qs draft manual.txt',
  sandbox: 'off',
  onAsk: 'wait',
  // A lost call counts at its worst case, and some tests lose every call once.
  budget: 1_000,
};

const REPORTS = ['First report.', 'Second report.', 'Third report.'];

const made = ({ calls }, name) => calls.filter((made) => made.name === name);

function once(request, parts) {
  return made(request, parts[0].name).length === 0 ? parts : undefined;
}

/** Makes a change, and again only if a look shows that it did not happen. */
function ensure(request, path, content, change = write(path, content)) {
  const look = made(request, 'read_file').findLast(({ input }) => input.path === path);
  return look?.text.includes(content.trim()) ? undefined : [change, read(path)];
}

/** Both first tasks rewrite one line, so whichever comes second has a conflict to settle. */
function deliverPart(request, name) {
  const look = made(request, 'read_file').find(({ input }) => input.path === 'parts.txt');
  if (!look) return read('parts.txt');

  // A worktree that was rebuilt starts from the tip, which may have the other part already.
  const isSecond = look.text.includes('alone') || made(request, 'complete_task').length > 0;
  const content = isSecond ? 'parser and printer\n' : `${name} alone\n`;
  return ensure(request, 'parts.txt', content) ?? complete(`The ${name} is in.`);
}

const parser = (request) =>
  once(request, [call('subagent', { prompt: 'Which parts are there?' })]) ??
  once(request, [call('submit_plan', { plan: 'Add the parser to parts.txt.' })]) ??
  deliverPart(request, 'parser');

const printer = (request) =>
  once(
    request,
    REPORTS.map((report) => send('lead', report)),
  ) ??
  ensure(request, 'builds.txt', 'built\n', bash('echo built >> builds.txt')) ??
  deliverPart(request, 'printer');

function manual(request) {
  const wasRed = made(request, 'complete_task').length > 0;
  return ensure(request, 'manual.txt', wasRed ? 'final\n' : 'draft\n') ?? complete('Written.');
}

/** Its first owner gets stuck and is shut down, so its work is saved and the task returns. */
function index(request) {
  if (request.attempt > 1) return ensure(request, 'index.txt', 'a to z\n') ?? complete('Indexed.');

  return ensure(request, 'index.txt', 'a to c\n') ?? once(request, [send('lead', 'I am stuck.')]);
}

function lead({ mail }) {
  const calls = mail.flatMap(({ type, request, from, content }) => {
    if (type === 'plan_approval_request') {
      return call('review_plan', { request_id: request, approve: true });
    }
    return content === 'I am stuck.' ? call('request_shutdown', { teammate: from }) : [];
  });
  return calls.length > 0 ? calls : 'Noted.';
}

export const SCRIPT = {
  members: [
    { name: 'alice', require_plan: true, task_id: 'parser' },
    { name: 'bob', role: 'writer', task_id: 'printer' },
    { name: 'carol', role: 'writer', task_id: 'index' },
  ],
  tasks: {
    parser: { script: parser },
    printer: { script: printer },
    index: { script: index, role: 'writer' },
    manual: { script: manual, role: 'writer', blocked_by: ['parser', 'printer'] },
  },
  lead,
  subagent: [read('parts.txt'), 'None yet.'],
};

export function waitingForTheUser({ approvals }) {
  return approvals.filter(({ state, reviewer }) => state === 'pending' && reviewer === 'user');
}

/** Plays a user who grants every request of a live run. */
export function approveEverything(run) {
  const decided = new Set();
  const decide = () => {
    for (const { id } of waitingForTheUser(run.status())) {
      if (!decided.has(id)) run.approve(id).catch(() => {});
      decided.add(id);
    }
  };

  run.on('commit', decide);
  decide();
}

/** The one end: the branch and the board agree, nothing happened twice, and no mail was lost. */
export function expectTheEnd({ repo, model }, status) {
  expect(status.tasks.flatMap(({ failure }) => failure ?? [])).toEqual([]);
  expect(status).toMatchObject({ outcome: 'done', check_result: 'green', dead_letters: [] });
  expect(status.tasks.map(({ id, state, attempts }) => [id, state, attempts]).sort()).toEqual([
    ['index', 'completed', 2],
    ['manual', 'completed', 1],
    ['parser', 'completed', 1],
    ['printer', 'completed', 1],
  ]);

  const show = (path) => repo.git('show', `${status.branch}:${path}`);
  expect(show('parts.txt')).toBe('parser and printer');
  expect(show('builds.txt')).toBe('built');
  expect(show('manual.txt')).toBe('final');
  expect(show('index.txt')).toBe('a to z');

  const { saved_work } = status.tasks.find(({ id }) => id === 'index');
  expect(repo.git('show', `${saved_work}:index.txt`)).toBe('a to c');

  expect(repo.git('rev-parse', status.branch)).toBe(status.tip);
  const history = repo.git('log', '--format=%H %s', `${status.base}..${status.branch}`);
  expect(history.match(/Task \w+/g).sort()).toEqual(
    status.tasks.map((task) => task.subject).sort(),
  );
  for (const { commit } of status.tasks) expect(history).toContain(commit);

  const { heard } = model.requests.findLast(({ who }) => who === 'lead');
  expect(heard.match(/\w+ report\./g)).toEqual(REPORTS);
}
