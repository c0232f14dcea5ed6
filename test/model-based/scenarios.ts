import type { Command } from '../../src/run/commands.ts';
import type { Scenario, Thread } from './explore.ts';
import { type End, FORBIDDEN, type Move, type ToolUse } from './moves.ts';

const tool = (name: string, input = {}): ToolUse => ({ id: '', name, input });
const ends = (job: string, as?: End['as']): End => ({ type: 'end', job, as });
const user = (command: Command): Move => ({ type: 'user', command });
const restart = (settings = {}): Move => ({ type: 'restart', settings });
const wait: Move = { type: 'wait', ms: 0 };
const interrupt: Move = { type: 'interrupt' };

const oneOf = (...moves: Move[]) => moves;
const times = (count: number, ...steps: Thread): Thread => Array(count).fill(steps).flat();

function agent(name: string) {
  const job = `model.call ${name}`;
  return {
    calls: (...calls: ToolUse[]): End => ({ type: 'end', job, calls }),
    speaks: ends(job),
    gets: (as: End['as']) => ends(job, as),
    summarises: ends(`model.summarise ${name}`),
  };
}

const [lead, ann, bob, helper] = ['lead', 'ann', 'bob', 'ann.1'].map(agent);

const task = (id: string, more = {}) => ({ id, subject: id, description: id, ...more });
const member = (name: string, more = {}) => ({ name, role: 'developer', ...more });

const create = (...tasks: object[]) => tool('create_tasks', { tasks });
const update = (task_id: string, more: object) => tool('update_task', { task_id, ...more });
const cancel = (id: string) => update(id, { action: 'cancel' });
const retry = (id: string) => update(id, { action: 'retry' });
const release = (id: string) => update(id, { action: 'release' });
const propose = (...members: object[]) => tool('propose_team', { members, rationale: 'Speed.' });
const spawn = (name: string, task_id?: string) =>
  tool('spawn_teammate', { approval_id: 'req_1', name, prompt: 'Go.', task_id });
const message = (to: string, content = 'Hello.', quiet = false) =>
  tool('send_message', { to, content, quiet });
const broadcast = tool('broadcast', { content: 'To all.' });
const claim = (task_id: string) => tool('claim_task', { task_id });
const complete = tool('complete_task', { result: 'Done.' });
const giveUp = tool('fail_task', { reason: 'Cannot.' });
const askForPlan = tool('request_plan', { teammate: 'ann' });
const plan = tool('submit_plan', { plan: 'A plan.' });
const review = (submission: number, approve: boolean) =>
  tool('review_plan', { request_id: `req_plan-a-1-${submission}`, approve });
const dismiss = tool('request_shutdown', { teammate: 'ann' });
const respond = (approve: boolean) =>
  tool('respond_shutdown', { request_id: 'req_stop-ann-1', approve });
const read = tool('read_file', { path: 'file' });
const write = tool('write_file', { path: 'file', content: '' });
const bash = tool('bash', { command: 'make' });
const delegate = tool('subagent', { prompt: 'Look.' });

const tell = (to: string, interrupt = false) =>
  user({ command: 'send', to, text: 'Hi.', interrupt });
const approve = (id: string) => user({ command: 'approve', id });
const deny = (id: string) => user({ command: 'deny', id });
const stop = (name?: string) => user({ command: 'stop', name });

/** The user's own tasks and teammates. The Lead is still on its first model call. */
function team(tasks: ReturnType<typeof task>[], ...members: ReturnType<typeof member>[]): Move {
  return { type: 'add', tasks, teammates: members.map((one) => ({ ...one, prompt: 'Go.' })) };
}

const annIdle = team([], member('ann'));
const annAtWork = team([task('a')], member('ann'));
const annMustPlan = team([task('a')], member('ann', { require_plan: true }));
const bothAtWork = team([task('a'), task('b')], member('ann'), member('bob'));

const CHECKED = { check: 'test' };
const GIT = ['lease', 'merge'];

/** When a transition is reported as never taken, add the move that leads to it, or a scenario. */
export const scenarios: Record<string, Scenario> = {
  'the user decides on a proposal': {
    settings: { onAsk: 'wait' },
    threads: [
      [lead.calls(propose(member('ann'))), lead.calls(spawn('ann'))],
      times(2, oneOf(approve('req_1'), deny('req_1'), tell('lead'), tell('lead', true), wait)),
      [oneOf(user({ command: 'hush' }), stop())],
    ],
  },

  'a proposal that --team does not cover pauses the run': {
    given: [lead.calls(propose(member('ann')))],
    threads: [times(2, oneOf(restart(), restart({ team: 1 }), approve('req_1'), stop()))],
  },

  'an approval is good for the members it names': {
    settings: { team: 2 },
    given: [lead.calls(create(task('a')), propose(member('ann'), member('bob')))],
    threads: [
      [
        lead.calls(spawn('ann', 'unknown'), spawn('eve'), spawn('ann', 'a'), spawn('ann')),
        lead.calls(spawn('bob', 'a'), spawn('bob'), spawn('bob')),
      ],
      [oneOf(wait, ann.calls(spawn('bob')))],
    ],
  },

  'bad requests and wrong callers are refused': {
    settings: { maxTasks: 3 },
    given: [bothAtWork],
    threads: [
      [
        lead.calls(
          create(task('c'), task('d')),
          create(task('c', { blocked_by: ['c'] })),
          create(task('c', { blocked_by: ['unknown'] })),
          create(task('c', { check: FORBIDDEN })),
          create(task('a')),
          cancel('unknown'),
          retry('a'),
          ...['user', 'ANN', 'a b'].map((name) => propose(member(name))),
          ...[message('eve'), complete, write, claim('a'), tool('no_such_tool')],
          ...[read, tool('list_tasks')],
        ),
        ann.calls(create(task('c')), cancel('b'), propose(member('eve')), broadcast),
        bob.calls(dismiss, askForPlan, claim('a')),
      ],
    ],
  },

  'a claim needs a ready task, the role and the access': {
    given: [
      team(
        [
          task('a', { role: 'tester', read_only: true }),
          task('b'),
          task('c', { blocked_by: ['a'] }),
        ],
        member('ann', { role: 'reviewer', read_only: true }),
      ),
      tell('ann'),
      lead.calls(create(task('d', { read_only: true, wake_lead: true }))),
    ],
    threads: [
      [
        ann.calls(read, claim('a'), claim('b'), claim('c'), claim('d'), read),
        ann.calls(write, tool('glob', { pattern: '*' })),
        oneOf(ann.calls(complete), ann.calls(giveUp)),
      ],
      [lead.speaks],
    ],
  },

  'mail comes before new work': {
    settings: { team: 1 },
    given: [lead.calls(create(task('a')), propose(member('ann')), spawn('ann'), message('ann'))],
    threads: [[oneOf(ann.speaks, ann.calls(claim('a')))]],
  },

  'of two claims one wins': {
    given: [team([], member('ann'), member('bob')), lead.calls(broadcast)],
    threads: [
      [lead.calls(create(task('a')))],
      [oneOf(ann.calls(claim('a'), write), ann.speaks)],
      [bob.calls(claim('a'), write)],
    ],
  },

  'a read-only task changes nothing': {
    given: [team([task('a', { read_only: true })], member('ann', { require_plan: true }))],
    threads: [[ann.calls(write, bash, complete)], [lead.calls(askForPlan)]],
  },

  'the graph changes under way': {
    given: [
      team([task('a'), task('b', { blocked_by: ['a'] }), task('c')]),
      team([], member('ann')),
    ],
    threads: [
      [oneOf(ann.calls(complete), ann.calls(giveUp))],
      times(
        2,
        oneOf(
          ...['a', 'b', 'c'].map((id) => lead.calls(cancel(id))),
          lead.calls(retry('a')),
          lead.calls(update('b', { add_blocked_by: ['c'] })),
          lead.calls(update('c', { add_blocked_by: ['b'] })),
        ),
      ),
    ],
  },

  'a task is retried twice at most': {
    given: [annAtWork],
    threads: [times(3, ann.calls(giveUp), lead.calls(retry('a')))],
  },

  'a task is taken away at any moment': {
    given: [annAtWork],
    threads: [
      [oneOf(ann.calls(complete, write), ann.gets('aborted'))],
      [oneOf(lead.calls(cancel('a')), lead.calls(release('a')))],
    ],
    slow: [...GIT, 'tool'],
  },

  'a submission goes back to its author': {
    settings: CHECKED,
    given: [annAtWork],
    threads: [
      times(
        3,
        ann.calls(complete),
        oneOf(
          ...(['empty', 'unresolved', 'lost'] as const).map((as) => ends('lease.commit', as)),
          ends('merge.build', 'conflict'),
          ends('merge.check a', 'red'),
        ),
      ),
    ],
  },

  'submissions are checked together and split if red': {
    settings: CHECKED,
    given: [bothAtWork, restart({ check: 'another test' })],
    threads: [
      [ann.calls(complete), bob.calls(complete)],
      times(2, oneOf(ends('merge.check', 'red'), ends('merge.check a', 'red task check'))),
    ],
    slow: ['merge.check'],
  },

  'a submission outlives its author': {
    given: [annAtWork, ann.calls(complete)],
    threads: [[stop('ann'), wait], [ends('merge.build', 'conflict')], [restart()]],
    slow: ['merge.build', 'lease.close', 'lease.sync'],
  },

  'a plan is reviewed': {
    given: [annMustPlan],
    threads: [
      [ann.calls(read, write, bash, complete), ann.calls(plan, write), ann.calls(plan, write)],
      [oneOf(lead.calls(review(1, true)), lead.calls(review(1, false)), deny('req_plan-a-1-1'))],
      [lead.calls(review(2, true))],
    ],
  },

  'a plan is asked for in the middle of work': {
    given: [annIdle],
    threads: [
      [lead.calls(create(task('a')))],
      [lead.calls(askForPlan)],
      [ann.calls(plan), lead.calls(review(1, true)), ann.calls(bash)],
    ],
    slow: ['tool.judge'],
  },

  'a teammate that waits for a review is not deaf': {
    given: [annMustPlan, ann.calls(plan)],
    threads: [
      [oneOf(tell('ann'), tell('ann', true), lead.calls(broadcast), lead.calls(dismiss))],
      [ann.calls(plan, write), ann.speaks],
      [lead.calls(review(1, true))],
    ],
  },

  'a plan that is never reviewed fails its task': {
    given: [annMustPlan, ann.calls(plan)],
    threads: [times(4, lead.speaks)],
  },

  'the user reviews plans': {
    settings: { planReviewer: 'user' },
    given: [annMustPlan, ann.calls(plan, write)],
    threads: [[lead.calls(review(1, true))], [approve('req_plan-a-1-1')], [restart()]],
  },

  'a command needs permission': {
    settings: { onAsk: 'wait' },
    given: [
      annAtWork,
      ann.calls(bash, read),
      oneOf(ends('tool.judge', 'ask'), ends('tool.judge', 'noSandbox')),
    ],
    threads: [
      [oneOf(approve('req_2'), deny('req_2'), tell('ann'), wait, restart({ onAsk: 'deny' }))],
      [
        oneOf(
          lead.calls(tool('review_plan', { request_id: 'req_2', approve: true })),
          ...[askForPlan, dismiss, cancel('a')].map((call) => lead.calls(call)),
        ),
      ],
    ],
  },

  'the rules judge a command': {
    given: [annAtWork, ann.calls(bash, write)],
    threads: [
      [oneOf(...(['deny', 'ask', 'noSandbox'] as const).map((as) => ends('tool.judge', as)))],
      [oneOf(restart(), tell('ann', true), stop())],
    ],
    slow: ['tool'],
  },

  'a crash repeats reads and never writes': {
    given: [annAtWork],
    threads: [[ann.calls(read, read, write)], [interrupt], [restart()]],
    slow: ['tool'],
  },

  'a busy teammate is asked to stop': {
    given: [annAtWork, oneOf(lead.calls(dismiss), stop('ann'))],
    threads: [
      [
        oneOf(
          ...[respond(true), respond(false), complete].map((call) => ann.calls(call)),
          ann.gets('aborted'),
        ),
      ],
      [oneOf(wait, stop('ann'), stop(), lead.calls(dismiss), lead.calls(respond(true)))],
    ],
    slow: ['lease.close'],
  },

  'an idle teammate is asked to stop': {
    given: [annIdle],
    threads: [
      [lead.calls(message('ann', 'Later.', true))],
      [
        oneOf(lead.calls(dismiss, message('ann')), lead.calls(dismiss, dismiss)),
        lead.calls(dismiss, askForPlan, message('ann')),
      ],
      [tell('ann'), oneOf(ann.speaks, ann.gets('refused'))],
    ],
  },

  'an idle teammate is asked twice at once': {
    given: [annIdle],
    threads: [[lead.calls(dismiss, dismiss)]],
  },

  'a teammate that is asked to stop takes no new task': {
    given: [annIdle, tell('ann'), lead.calls(create(task('a')), dismiss)],
    threads: [[ann.calls(claim('a'), tool('list_tasks'), tool('list_teammates')), ann.speaks]],
  },

  'mail is read once and in order': {
    given: [annAtWork],
    threads: [
      [lead.calls(message('ann', 'First.'), message('ann', 'Second.')), lead.speaks],
      [ann.calls(message('lead')), oneOf(ann.speaks, ann.calls(complete))],
      [restart()],
    ],
  },

  'an idle notice wakes nobody': {
    settings: { ending: 'manual' },
    given: [lead.speaks],
    threads: [[annIdle]],
  },

  'prose does not finish a task': {
    given: [annAtWork, lead.speaks],
    threads: [
      [
        ...times(2, ann.speaks),
        oneOf(ann.speaks, ann.calls(message('lead', 'Help?', true))),
        ann.speaks,
        lead.speaks,
      ],
    ],
  },

  'a teammate waits for an answer': {
    given: [annAtWork, lead.speaks, ann.calls(message('lead')), ann.speaks],
    threads: [[oneOf(lead.speaks, lead.calls(message('ann')), lead.calls(release('a')))]],
  },

  'talk in circles stalls the run': {
    given: [annIdle, oneOf(restart({ ending: 'manual' }), restart())],
    threads: [times(26, lead.calls(message('ann')), ann.speaks)],
  },

  'the user breaks a circle of talk': {
    given: [annIdle, ...times(24, lead.calls(message('ann')), ann.speaks), tell('lead')],
    threads: [times(2, lead.calls(message('ann')), ann.speaks)],
  },

  'a subagent reads for its caller': {
    given: [annAtWork, ann.calls(delegate)],
    threads: [
      [
        helper.calls(read, write, delegate, message('lead')),
        oneOf(helper.speaks, helper.gets('refused')),
      ],
      [oneOf(tell('ann', true), lead.calls(cancel('a')))],
    ],
  },

  'the provider asks for patience': {
    settings: { maxWaitMs: 60_000 },
    given: [annAtWork],
    threads: [
      times(2, oneOf(ann.gets('throttled'), ann.gets('transient'))),
      [oneOf(lead.calls(read), lead.gets('unfinished'), restart())],
      [wait],
    ],
  },

  'a model call goes wrong': {
    given: [annAtWork],
    threads: [
      [
        oneOf(
          ...(['account', 'invalid', 'refused', 'unfinished'] as const).map((as) => ann.gets(as)),
          lead.gets('refused'),
        ),
        ann.gets('invalid'),
      ],
      [restart()],
    ],
  },

  'a failing model never strands a task': {
    given: [annAtWork],
    threads: [times(4, ann.gets('truncated')), times(5, lead.calls(write))],
  },

  'a long conversation is compacted': {
    given: [annAtWork, oneOf(ann.gets('overflow'), ann.gets('filling the window'))],
    threads: [[ann.summarises], [oneOf(lead.calls(release('a')), restart())], [stop()]],
  },

  'the user cuts the Lead short': {
    threads: [
      times(2, oneOf(user({ command: 'hush' }), tell('lead', true))),
      [oneOf(lead.gets('aborted'), lead.speaks, restart())],
    ],
  },

  'a run stays within its caps': {
    settings: { budget: 0.8, timeoutMs: 1_000 },
    given: [annAtWork],
    threads: [
      [lead.speaks, ann.calls(complete)],
      times(2, wait),
      [restart(), restart({ budget: 5, timeoutMs: null, concurrency: 1 })],
    ],
    slow: ['merge.land'],
  },

  'calls take turns, and paid work lands before time is up': {
    settings: { concurrency: 1, timeoutMs: 1_000 },
    given: [annAtWork, lead.calls(read)],
    threads: [[ann.calls(write, complete)], [wait], [lead.calls(read)]],
    slow: ['tool', 'merge.land'],
  },

  'a task stays within its own limits': {
    settings: { taskBudget: 0.5, taskTimeoutMs: 1_000 },
    given: [annAtWork],
    threads: [times(2, restart()), [wait]],
  },

  'a run is stopped or interrupted at any moment': {
    settings: CHECKED,
    threads: [[lead.gets('aborted')], times(2, oneOf(stop(), interrupt)), [restart()]],
    slow: ['branch'],
  },

  'a run ends when nobody can move': {
    settings: CHECKED,
    threads: [
      [oneOf(lead.calls(create(task('a'))), lead.calls(read))],
      times(3, lead.speaks),
      [oneOf(ends('merge.check', 'red'), tell('lead'))],
    ],
    slow: ['merge.check'],
  },

  'a whole run': {
    settings: { ...CHECKED, team: 1 },
    given: [lead.calls(create(task('a')), propose(member('ann')), spawn('ann')), lead.speaks],
    threads: [[oneOf(ann.calls(write, complete), ann.calls(giveUp)), ...times(3, lead.speaks)]],
  },

  'a program leads': {
    settings: { lead: 'program', ending: 'manual' },
    given: [annAtWork],
    threads: [[ann.calls(message('lead'), complete)], [{ type: 'receive' }], [stop()]],
  },
};
