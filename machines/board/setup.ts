import { setup } from 'xstate';
import { at, LEAD, USER } from '../shared/addresses.ts';
import {
  answer,
  type Directive,
  keep,
  mail,
  outbox,
  publish,
  refuse,
  send,
  spawn,
} from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';
import type { Chosen } from '../shared/with-event.ts';
import type { BoardEvent } from './types.ts';
import { BOARD_REFUSALS, mayNowChange } from './wording.ts';

type Change = Extract<BoardEvent, Signal<'CREATE_TASKS' | 'UPDATE_TASK' | 'UNDO_TASK'>>;

const TASK_SIGNALS = { cancel: 'CANCEL_TASK', retry: 'RETRY', release: 'RELEASE' } as const;

export const boardSetup = setup({
  types: {
    events: {} as BoardEvent,
    emitted: {} as Directive,
  },

  guards: {
    callerIsInCharge: (_, { caller }: Signal<'CREATE_TASKS' | 'UPDATE_TASK'>) =>
      [LEAD, USER].includes(caller.agent),
    isTheUser: (_, { caller }: Signal<'UNDO_TASK'>) => caller.agent === USER,
    graphIsSound: ({ event }) => event.facts.flaw === null,
    fitsTheTaskCap: ({ event }, { tasks }: Signal<'CREATE_TASKS'>) =>
      tasks.length <= event.facts.room,
    checksArePermitted: (_, { forbidden }: Signal<'CREATE_TASKS'>) => forbidden.length === 0,
    onlyAddsTerms: ({ event }, { action, changes, mayChange, replacedBy }: Signal<'UPDATE_TASK'>) =>
      (mayChange ?? replacedBy) !== undefined &&
      (action === null || (action === 'cancel' && event.facts.terms?.isCancelled === true)) &&
      changes.description === null &&
      changes.addBlockedBy.length === 0,
    aTaskFitsAnIdleTeammate: ({ event }) => event.facts.match !== null,
    someoneIsLooking: ({ event }) => event.facts.looking.length > 0,
    aResolverAwaitsAReply: ({ event }) => event.facts.line.toLapse.length > 0,
    aTaskHasAnotherAhead: ({ event }) => event.facts.line.toDefer.length > 0,
    aWaitIsOver: ({ event }) => event.facts.line.toProceed.length > 0,
  },

  actions: {
    refuse: outbox((_, { event, choice }: Chosen<Change, keyof typeof BOARD_REFUSALS>) =>
      refuse(event.caller, BOARD_REFUSALS[choice](event)),
    ),

    createAll: outbox(({ event: { facts } }, { tasks, caller }: Signal<'CREATE_TASKS'>) => {
      const byUser = caller.agent === USER;

      return [
        ...tasks.flatMap(({ subject, description, check, mayChange, ...task }, position) => [
          ...(mayChange ? [keep('mayChange', mayChange, task.id)] : []),
          keep('task', { subject, description, check, byUser }, task.id),
          spawn(at.task(task.id), {
            ...task,
            depth: facts.depths[position] ?? 0,
            number: facts.created + position,
          }),
          send(at.task(task.id), { type: 'OPEN' }),
        ]),
        ...facts.deepened.map(({ task, depth }) => send(at.task(task), { type: 'DEEPEN', depth })),
        publish({ type: 'tasks_created', from: caller.agent, count: tasks.length }),
        send(at.run, { type: 'PROGRESS' }),
        answer(caller, { created: tasks.length }),
      ];
    }),
    keepTerms: outbox(
      ({ event }, { task, mayChange, replacedBy, caller }: Signal<'UPDATE_TASK'>) => {
        const { granted = [], owner, isCompleted } = event.facts.terms ?? {};
        const replaced = replacedBy ? [keep('replacedBy', replacedBy, task)] : [];
        if (!mayChange) return replaced;

        const draft = {
          type: 'message',
          from: caller.agent,
          task,
          content: mayNowChange(mayChange),
        } as const;
        return [
          ...replaced,
          keep('mayChange', [...new Set([...granted, ...mayChange])], task),
          ...(owner ? [mail(owner, draft)] : []),
          ...(isCompleted ? [send(at.mergeQueue, { type: 'RECONSIDER' })] : []),
        ];
      },
    ),
    undo: outbox((_, { task }: Signal<'UNDO_TASK'>) => send(at.task(task), { type: 'UNDO' })),
    confirm: outbox((_, { task, caller }: Signal<'UPDATE_TASK' | 'UNDO_TASK'>) =>
      answer(caller, { task, accepted: true }),
    ),
    passToTask: outbox((_, { task, changes, action, caller }: Signal<'UPDATE_TASK'>) =>
      send(at.task(task), {
        type: action ? TASK_SIGNALS[action] : 'AMEND',
        changes,
        caller,
      }),
    ),

    endPrecedence: outbox(({ event }) =>
      event.facts.line.toLapse.map((task) => send(at.task(task), { type: 'LAPSE' })),
    ),
    defer: outbox(({ event }) =>
      event.facts.line.toDefer.map(({ task, ...wait }) =>
        send(at.task(task), { type: 'DEFER', ...wait }),
      ),
    ),
    letProceed: outbox(({ event }) =>
      event.facts.line.toProceed.map((task) => send(at.task(task), { type: 'PROCEED' })),
    ),

    offer: outbox(({ event: { facts } }) =>
      facts.match ? send(facts.match.teammate, { type: 'OFFER', task: facts.match.task }) : [],
    ),
    sayThereIsNoWork: outbox(({ event }) =>
      event.facts.looking.map((teammate) => send(teammate, { type: 'NO_WORK' })),
    ),
  },
});
