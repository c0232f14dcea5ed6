import { at, LEAD, OUTSIDE, RUNTIME, USER } from '../shared/addresses.ts';
import { type Directive, keep, mail, publish, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import { clip, listOf } from '../shared/text.ts';
import type { Incoming, TaskSpec } from '../shared/work.ts';
import { failuresOf, together } from './compare.ts';
import type { MergeQueueContext, MergeQueueEvent, MergeQueueFacts } from './types.ts';
import { rejectionOf } from './verdict.ts';

/** What the merge queue does about the user's own requests: to catch up, and to undo a task. */

/** The board takes these as it would from the user, who asked for the catch-up. */
const caller = { agent: USER, replyTo: OUTSIDE, call: 'catch-up' };

/** What a revert goes by, as if it were a task. No task's id has a dot. */
export const undoOf = (task: string) => `${task}.undo`;

function tellLead({ hasModelLead }: MergeQueueFacts, content: string): Directive[] {
  return hasModelLead ? [mail(LEAD, { type: 'run_changed', from: RUNTIME, content })] : [];
}

function counted({ commits, name }: Incoming): string {
  return `${commits} new ${commits === 1 ? 'commit' : 'commits'} of ${name}`;
}

/** Why the check turned a candidate down: one line, and then the output. */
function troubleWith(checked: Signal<'CHECKED'>, { tip }: MergeQueueFacts) {
  const rejection = rejectionOf(checked, together(tip, checked.base));
  const failing = failuresOf(checked.run ?? undefined);
  const where = failing.length > 0 ? ` in ${clip(listOf(failing, 5), 400)}` : '';
  const restored = 'files' in rejection ? ` with the user's own ${listOf(rejection.files, 5)}` : '';

  return {
    cause: `\`${rejection.command}\` would fail${where}${restored}`,
    output: 'output' in rejection ? clip(rejection.output, 8_000) : '',
  };
}

function notCaughtUp(message: string, task?: string): Directive {
  return publish({ type: 'catch_up_failed', from: RUNTIME, task, message });
}

/** An older catch-up would take the base back. */
function supersede({ catchUpTasks }: MergeQueueFacts): Directive[] {
  return (catchUpTasks?.open ?? []).flatMap(({ id, incoming }) => [
    keep('incoming', { ...incoming, superseded: true }, id),
    send(at.task(id), { type: 'CANCEL_TASK', caller }),
  ]);
}

export function whyNoCatchUp({ runIsClosing }: MergeQueueFacts): string {
  return runIsClosing
    ? 'The run is closing. Once it has finished, `partitur continue` catches up.'
    : 'Only the user asks for a catch-up.';
}

export function reportNoCatchUp(facts: MergeQueueFacts, { result }: Signal<'COMPARED'>): Directive {
  if (result.kind === 'current') {
    const message = [`Up to date with ${result.name}.`, result.advice].filter(Boolean).join(' ');
    return publish({ type: 'caught_up', from: RUNTIME, commits: 0, message });
  }
  if (result.kind === 'refused') return notCaughtUp(`Not caught up: ${result.reason}`);

  const task = facts.catchUpTasks?.open.find(({ isInHand }) => isInHand)?.id;
  return notCaughtUp(`Not caught up: ${task} is still merging. Try again once it is done.`, task);
}

function taskFor(id: string, incoming: Incoming, job: string): TaskSpec {
  const description = [
    `The user's branch has ${counted(incoming)}. Your worktree holds them merged with the team's work, as uncommitted changes. They are the user's, so keep all of them.`,
    job,
  ].join('\n\n');

  return {
    id,
    subject: `Merge ${incoming.name}`,
    description,
    blockedBy: [],
    role: null,
    readOnly: false,
    check: null,
    wakeLead: false,
    // Work that starts after it has nothing to settle again.
    size: 100,
  };
}

function jobFrom(
  context: MergeQueueContext,
  facts: MergeQueueFacts,
  event: Signal<'COMPARED' | 'CHECKED'>,
) {
  if (event.type === 'CHECKED') {
    const { cause, output } = troubleWith(event, facts);
    const job = `As they merge, ${cause}. Make it pass, keeping what both sides meant.\n${output}`;
    return context.incoming && { incoming: context.incoming, cause, job };
  }
  if (event.result.kind !== 'conflict') return null;

  const { incoming, files } = event.result;
  const job = `Resolve the conflicts in ${listOf(files)}, keeping what both sides meant. Text files have markers, with the user's side first. A lockfile or generated file starts over from the team's version: regenerate it, and never edit it.`;
  return { incoming, cause: `${listOf(files, 10)} would conflict`, job };
}

export function makeCatchUpTask(
  context: MergeQueueContext,
  facts: MergeQueueFacts,
  event: Signal<'COMPARED' | 'CHECKED'>,
): Directive[] {
  const found = jobFrom(context, facts, event);
  if (!found) return [];

  const { incoming, cause, job } = found;
  // A task that nobody has begun takes the newer commits too, since others may wait for it.
  const waiting = facts.catchUpTasks?.open.find(({ isPending }) => isPending);
  const id = waiting?.id ?? facts.catchUpTasks?.nextId;
  const trouble = `With ${counted(incoming)}, ${cause}.`;
  if (facts.catchUpTasks?.hasNobody) {
    const next = 'This run has no Lead to settle that. Take its branch in with `git merge`.';
    return [notCaughtUp(`${trouble} ${next}`)];
  }
  if (!id) return [notCaughtUp(`${trouble} A task for that needs a higher --max-tasks.`)];

  const task = taskFor(id, incoming, job);
  const changes = { addBlockedBy: [], description: task.description };
  const rewrite: Signal = { type: 'UPDATE_TASK', task: id, changes, action: null, caller };
  const create: Signal = { type: 'CREATE_TASKS', tasks: [task], forbidden: [], caller };

  const content = `The user's branch has moved on. ${trouble} Task ${id} is on the board to settle that, and the branch lacks those commits until it is merged. See that a teammate who can write is there to take it, and make new tasks that need them blocked_by it.`;
  return [
    ...(waiting ? [] : supersede(facts)),
    keep('incoming', incoming, id),
    send(at.board, waiting ? rewrite : create),
    send(at.run, { type: 'PROGRESS' }),
    notCaughtUp(`${trouble} Task ${id} is to settle that.`, id),
    mail(LEAD, { type: 'error', from: RUNTIME, task: id, content }),
  ];
}

/** The user asked for it, so a revert may take a task's tests with it. */
export function grantRevertedFiles({ request }: MergeQueueContext, { result }: Signal<'REVERTED'>) {
  return request?.kind === 'undo' && result.kind === 'reverted'
    ? [keep('mayChange', result.files, undoOf(request.task))]
    : [];
}

function whyNoUndo(event: MergeQueueEvent): string {
  if (event.type === 'SETTLED') return 'the run was stopped first.';

  const next = 'Ask the Lead to take it out instead.';
  if (event.type === 'CHECKED') return `${troubleWith(event, event.facts).cause}. ${next}`;

  return event.type === 'REVERTED' && event.result.kind === 'conflict'
    ? `later work has changed ${listOf(event.result.files, 10)}. ${next}`
    : 'the branch has no change of its own left.';
}

export function refuseUndo({ request }: MergeQueueContext, event: MergeQueueEvent): Directive[] {
  const task = request?.kind === 'undo' ? request.task : (event.facts.toUndo ?? '');
  const message = `Task ${task} was not undone: ${whyNoUndo(event)}`;

  return [
    publish({ type: 'undo_failed', from: RUNTIME, task, message }),
    send(at.task(task), { type: 'UNDO_REFUSED' }),
  ];
}

function completeUndo(task: string, commit: string, facts: MergeQueueFacts): Directive[] {
  return [
    publish({ type: 'task_undone', from: USER, task, commit }),
    send(at.task(task), { type: 'UNDONE' }),
    ...tellLead(
      facts,
      `The user has undone task ${task}: its commit is reverted, and it counts as cancelled. Do not redo it unless they ask.`,
    ),
  ];
}

function completeCatchUp(incoming: Incoming, facts: MergeQueueFacts): Directive[] {
  const { base, commits, name } = incoming;
  const message =
    commits > 0 ? `Caught up with ${counted(incoming)}.` : `${name} has the work that was landed.`;

  const failing = failuresOf(facts.base);
  const inherited =
    failing.length > 0
      ? ` These tests fail on the user's own commit. Mend them only if they ask: ${clip(listOf(failing, 30), 4_000)}.`
      : '';

  return [
    ...supersede(facts),
    keep('caughtUp', incoming),
    send(at.run, { type: 'NEW_BASE', base }),
    publish({ type: 'caught_up', from: RUNTIME, commits, message }),
    ...(commits > 0
      ? tellLead(
          facts,
          `The branch has taken in ${counted(incoming)}, up to ${incoming.origin.slice(0, 12)}. Files that you read may have changed; git_read shows how.${inherited}`,
        )
      : []),
  ];
}

/** The branch has moved to the candidate. For a batch of ordinary tasks, this is nothing. */
export function complete(context: MergeQueueContext, facts: MergeQueueFacts): Directive[] {
  const { request, incoming, candidate } = context;
  if (request?.kind === 'undo') return completeUndo(request.task, candidate, facts);
  return incoming ? completeCatchUp(incoming, facts) : [];
}
