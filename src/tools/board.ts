import * as z from 'zod';
import { FLAWS } from '../../machines/board/wording.ts';
import { at, listed } from '../../machines/shared/addresses.ts';
import { all, find, noteOf } from '../../machines/shared/select.ts';
import { stateOf } from '../../machines/shared/view.ts';
import { boardOf } from '../views/briefing.ts';
import { globs, slug, taskSchema, text, toTaskSpec } from './schemas.ts';
import { json, MEMBERS, refusal, TEAMMATES, tool } from './tool.ts';

export const boardTools = [
  tool({
    name: 'create_tasks',
    description:
      'Put tasks on the board, all or none. Idle teammates claim a task by themselves once all in its blocked_by are merged, and get those results with it.',
    schema: z.strictObject({ tasks: z.array(taskSchema).min(1) }),
    offeredTo: ['lead'],
    effect: 'team',
    async route({ tasks }, { isAllowed }) {
      const forbidden: string[] = [];
      for (const command of new Set(tasks.flatMap(({ check }) => check ?? []))) {
        if (!(await isAllowed({ tool: 'bash', command }))) forbidden.push(command);
      }

      const specs = tasks.map((task) => toTaskSpec(task));
      return { to: at.board, request: { type: 'CREATE_TASKS', tasks: specs, forbidden } };
    },
  }),

  tool({
    name: 'update_task',
    description:
      'Change a task that has not started, or act on one. "retry" reopens a failed task (twice at most) and the tasks it skipped. "release" takes a task from its owner and returns it to the board. "cancel" drops it and skips its dependents. A new description can go with retry or release.',
    schema: z.strictObject({
      task_id: slug,
      add_blocked_by: z.array(slug).max(1_000).optional(),
      description: text.optional(),
      action: z.enum(['cancel', 'retry', 'release']).optional(),
      may_change: globs.optional().describe('Adds to its grant, in any state.'),
      replaced_by: z
        .array(slug)
        .max(1_000)
        .optional()
        .describe('With cancel: the tasks that do its work instead.'),
    }),
    offeredTo: ['lead'],
    effect: 'team',
    route: ({
      task_id,
      add_blocked_by = [],
      description = null,
      action = null,
      may_change,
      replaced_by,
    }) => ({
      to: at.board,
      request: {
        type: 'UPDATE_TASK',
        task: task_id,
        changes: { addBlockedBy: add_blocked_by, description },
        action,
        mayChange: may_change,
        replacedBy: replaced_by,
      },
    }),
  }),

  tool({
    name: 'list_tasks',
    description: 'The board: each task with its state and owner.',
    schema: z.strictObject({}),
    offeredTo: MEMBERS,
    effect: 'query',
    run: (_, { view }) => json(boardOf(view)),
  }),

  tool({
    name: 'get_task',
    description: 'One task in full, with its result or its last failure.',
    schema: z.strictObject({ task_id: slug }),
    offeredTo: MEMBERS,
    effect: 'query',
    summary: ({ task_id }) => task_id,
    run({ task_id: id }, { view }) {
      const task = find(view, at.task(id));
      if (!task) {
        const ids = all(view, 'task').map(({ context }) => context.id);
        return refusal(FLAWS.unknown(id, ids));
      }

      const { owner, blockedBy, role, readOnly, commit, savedRef } = task.context;
      const { subject, description, check } = noteOf(view, 'task', id) ?? {};
      const state = stateOf(task);
      const outcome =
        state === 'completed'
          ? { result: noteOf(view, 'result', id), commit }
          : { last_failure: noteOf(view, 'trouble', id), saved_work: savedRef };

      const terms = {
        blocked_by: blockedBy,
        role,
        read_only: readOnly,
        check,
        may_change: noteOf(view, 'mayChange', id),
      };
      return json({ id, subject, description, state, owner, ...terms, ...outcome });
    },
  }),

  tool({
    name: 'claim_task',
    description: 'Take a particular pending task. Rarely needed: ready tasks are assigned to you.',
    schema: z.strictObject({ task_id: slug }),
    offeredTo: TEAMMATES,
    effect: 'team',
    route: ({ task_id }, { agent }) => ({
      to: at.member(agent),
      request: { type: 'CLAIM_TASK', task: task_id },
    }),
  }),

  tool({
    name: 'complete_task',
    description:
      'Hand in your task. It runs after the other calls in your response, and is held back if a write, an edit or a command among them fails. The runtime stops your background commands, commits, merges and checks; an error result says what to fix.',
    schema: z.strictObject({
      result: text.describe('What you did or found, for the Lead and for tasks that build on it.'),
      commit_message: z
        .string()
        .max(10_000)
        .optional()
        .describe(
          "For the user's git history, in the repository's style: what changed and why, and nothing about the team.",
        ),
    }),
    offeredTo: TEAMMATES,
    effect: 'team',
    route: ({ result, commit_message }, { agent }) => ({
      to: listed.taskOf(agent),
      request: { type: 'COMPLETE', result, commitMessage: commit_message },
    }),
  }),

  tool({
    name: 'fail_task',
    description: 'Give up your task because it cannot be done as written. Your work is saved.',
    schema: z.strictObject({ reason: text.describe('What stops you, and what would help.') }),
    offeredTo: TEAMMATES,
    effect: 'team',
    route: ({ reason }, { agent }) => ({
      to: listed.taskOf(agent),
      request: { type: 'FAIL', reason },
    }),
  }),
];
