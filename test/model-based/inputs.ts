import { firstDirectives } from '../../machines/protocol.ts';
import { at, LEAD } from '../../machines/shared/addresses.ts';
import type { ProfileName } from '../../machines/shared/calls.ts';
import type { Effect } from '../../machines/shared/effects.ts';
import { type Fault, NO_USAGE } from '../../machines/shared/model.ts';
import { keep, send } from '../../machines/shared/outbox.ts';
import { settingsOf } from '../../machines/shared/select.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import type { Signal, ToolCall } from '../../machines/shared/signals.ts';
import type { Cause } from '../../src/kernel/record.ts';
import type { World } from '../../src/kernel/world.ts';
import { causeOf, INTERRUPTION, resumption } from '../../src/run/commands.ts';
import { ask, planRequests } from '../../src/run/requests.ts';
import { EVERYONE } from '../../src/tools/tool.ts';
import { Toolbox } from '../../src/tools/toolbox.ts';
import { type End, FORBIDDEN, type Move, RETRY_AFTER_MS, type ToolUse } from './moves.ts';

/** Turns moves into the kernel's inputs, through the production parsers where there are any. */

const unmasked = (text: string) => text;

export function opening(settings: Settings): Cause[] {
  return [
    keep('role', { prompt: 'Review.', tools: ['read_file'] }, 'reviewer'),
    ...firstDirectives({ id: 'run', branch: 'partitur/run', base: 'base' }, 'The goal.', settings),
  ];
}

export function causesOf(move: Exclude<Move, { type: 'end' | 'wait' }>, world: World): Cause[] {
  switch (move.type) {
    case 'user':
      return [causeOf(move.command, unmasked)];
    case 'add':
      return planRequests(world, move, unmasked);
    case 'receive':
      return [ask(at.lead, { type: 'READ_MAIL' }, LEAD)];
    case 'refuse host':
      return [send(at.run, { type: 'HOST_REFUSED', host: 'example.com' })];
    case 'upgrade':
      return [send(at.run, { type: 'UPGRADED', version: 2, lead: 'A rule.', teammate: 'A rule.' })];
    case 'interrupt':
      return [INTERRUPTION];
    case 'restart':
      return [resumption({ ...settingsOf(world), ...move.settings }, world.clock)];
  }
}

export function jobOf(address: string, effect: Effect): string {
  const subject = () => {
    if ('call' in effect) return [effect.call];
    if ('submissions' in effect) return effect.submissions.map(({ task }) => task);
    if ('tasks' in effect) return effect.tasks ?? ['tip'];
    return address.split(':').slice(1);
  };
  return [effect.kind, ...subject()].join(' ');
}

const toolbox = new Toolbox();
const parsed = new Map<string, ToolCall>();

function keyOf(agent: string, profile: ProfileName, { name, input }: ToolUse): string {
  return JSON.stringify([agent, profile, name, input]);
}

/** Parsing is asynchronous and traversal is not, so a scenario's calls are parsed beforehand. */
export async function parseCalls({ job, calls = [] }: End): Promise<void> {
  const agent = job.replace('model.call ', '');
  const isAllowed = async (operation: object) => !Object.values(operation).includes(FORBIDDEN);

  for (const use of calls) {
    for (const profile of EVERYONE) {
      parsed.set(
        keyOf(agent, profile, use),
        await toolbox.parse(use, profile, { agent, isAllowed }),
      );
    }
  }
}

function modelOutcome(effect: Effect<'model.call' | 'model.summarise'>, end: End): Signal {
  const { as, calls = [] } = end;
  const bill = { usage: { ...NO_USAGE, cacheRead: as === 'filling the window' ? 900_000 : 0 } };

  if (as && as !== 'unfinished' && as !== 'filling the window') {
    const fault = { kind: as, message: as, retryAfterMs: RETRY_AFTER_MS } as Fault;
    return { type: 'FAULTED', fault, bill };
  }
  if (effect.kind === 'model.summarise') {
    return { type: 'COMPACTED', text: 'A summary.', summarised: true, bill };
  }

  return {
    type: 'REPLIED',
    content: [{ type: 'text' }],
    text: 'Some words.',
    calls: calls.map((use) => ({
      ...(parsed.get(keyOf(effect.agent, effect.profile, use)) as ToolCall),
      id: use.id,
    })),
    continues: as === 'unfinished',
    bill,
  };
}

export function outcomeOf(effect: Effect, end: End, world: World): Signal {
  const { as } = end;

  switch (effect.kind) {
    case 'model.call':
    case 'model.summarise':
      return modelOutcome(effect, end);
    case 'tool.judge':
      if (as === 'ask' || as === 'noSandbox') {
        return { type: 'JUDGED', verdict: as, operation: 'make', rule: 'Bash(make)' };
      }
      return as
        ? { type: 'JUDGED', verdict: 'deny', reason: 'A rule.' }
        : { type: 'JUDGED', verdict: 'allow' };
    case 'tool.run':
      return { type: 'FINISHED', text: 'Done.', isError: false };

    case 'lease.open':
      return { type: 'LEASE_OPENED' };
    case 'lease.commit': {
      const kind = as === 'unresolved' || as === 'lost' ? as : 'committed';
      const files = as === 'empty' ? [] : ['file'];
      return { type: 'COMMITTED', submission: { kind, commit: 'work', files, reason: 'Gone.' } };
    }
    case 'lease.sync':
      return { type: 'SYNCED', conflicts: [] };
    case 'lease.close':
      return { type: 'LEASE_CLOSED', savedRef: 'saved' };

    case 'branch.create':
      return { type: 'PREPARED' };
    case 'merge.build': {
      const merged = effect.submissions.map(({ task }) => task);
      const conflicts = merged.splice(0, as ? 1 : 0).map((task) => ({ task, files: ['file'] }));
      return { type: 'MERGED', candidate: 'candidate', merged, conflicts };
    }
    case 'merge.check': {
      const { check } = settingsOf(world);
      return {
        type: 'CHECKED',
        run: check ? { command: check, passed: as !== 'red', output: '' } : null,
        failure: as === 'red task check' ? { command: 'own', passed: false, output: '' } : null,
      };
    }
    case 'merge.land':
      return { type: 'REF_MOVED' };
  }
}
