import type { Settings } from '../../../machines/shared/settings.ts';
import type { OwnSignal } from '../../../machines/shared/signals.ts';
import type { Command } from '../../run/commands.ts';
import type { MemberInput, TaskInput } from '../../tools/schemas.ts';
import { task, teammate } from '../../verify/surroundings/calls.ts';
import type { Deed, End, ModelTrouble, Use } from '../../verify/surroundings/choice.ts';
import type { ScriptedChoice, Thread } from './scenario.ts';

/** The words that scripted scenarios are written in. */

export {
  bash,
  COMPLETE as complete,
  FAIL as giveUp,
  PROGRAMS as programs,
  READ as read,
  SUBAGENT as delegate,
  SUBMIT_PLAN as plan,
  task,
  teammate,
  use,
  WRITE as write,
} from '../../verify/surroundings/calls.ts';

/** How long the provider asks a client to wait, in every temporary fault. */
const RETRY_AFTER_MS = 40_000;

/**
 * A built-in effect ends, named by its kind and as much of its subject as matters.
 *
 * @example
 * ends('merge.check a', 'red')
 */
export function ends(effect: string, as?: End['as']): ScriptedChoice {
  return { type: 'end', effect, as };
}

/**
 * An effect that the protocol adds ends with this event, which need not be one of its samples.
 *
 * @example
 * reports('licence.scan', { type: 'SCANNED', clean: false })
 */
export function reports(effect: string, event: OwnSignal): ScriptedChoice {
  return { type: 'end', effect, event };
}

/**
 * The ways in which an agent's model call can end.
 *
 * @example
 * const eve = agent('eve');
 * const thread = [eve.calls(write, complete), eve.gets('throttled'), eve.speaks];
 */
export function agent(name: string) {
  const end = { type: 'end', effect: `model.call ${name}` } as const;

  return {
    calls: (...calls: Use[]): ScriptedChoice => ({ ...end, calls }),
    speaks: ends(end.effect),
    /** Calls again after a response that brought nothing new. */
    repeats: (...calls: Use[]): ScriptedChoice => ({ ...end, as: 'nothing new', calls }),
    /** Calls with 100,000 tokens of prompt, none of them cached. */
    callsAtLength: (...calls: Use[]): ScriptedChoice => ({ ...end, as: 'to a long prompt', calls }),
    gets: (as: ModelTrouble): ScriptedChoice => ({ ...end, as, retryAfterMs: RETRY_AFTER_MS }),
    summarises: ends(`model.summarise ${name}`),
  };
}

/**
 * What a teammate's agent program can do while it has a prompt. It needs `programs` as the
 * setting `agents`, and `agent:metered` or `agent:signed-in` as its model.
 *
 * @example
 * const eve = program('eve');
 * const thread = [eve.asksTheModel, eve.isServed, eve.hears, eve.calls(complete), eve.endsItsTurn];
 */
export function program(name: string) {
  const does = (deed: Deed): ScriptedChoice => ({ type: 'program', agent: name, deed });
  const forward = { type: 'end', effect: `agent.forward ${name}` } as const;

  return {
    hears: does({ kind: 'hear' }),
    asksTheModel: does({ kind: 'ask the model' }),
    isServed: ends(forward.effect),
    gets: (as: ModelTrouble): ScriptedChoice => ({ ...forward, as, retryAfterMs: RETRY_AFTER_MS }),
    /** Calls a team tool. With a write or a command, it asks for permission. */
    calls: (use: Use) => does({ kind: 'call', use }),
    /** These report on a tool of its own. */
    begins: (id: string) => does({ kind: 'begin', id }),
    finishes: (id: string) => does({ kind: 'finish', id }),
    fails: (id: string) => does({ kind: 'fail', id }),
    endsItsTurn: ends(`agent.prompt ${name}`),
    breaksDown: ends(`agent.prompt ${name}`, 'broken down'),
    /** It ends because its prompt was cancelled, or the run has paused. */
    isEnded: ends(`agent.prompt ${name}`, 'aborted'),
  };
}

/**
 * The user gives a command.
 *
 * @example
 * user({ command: 'approve', id: 'req_1' })
 */
export function user(command: Command): ScriptedChoice {
  return { type: 'user', command };
}

/**
 * The user adds tasks and teammates.
 *
 * @example
 * team([task('a')], teammate('ann'))
 */
export function team(tasks: TaskInput[], ...teammates: MemberInput[]): ScriptedChoice {
  return { type: 'add', tasks, teammates };
}

/**
 * The process dies, whatever it was doing, and a new one resumes with these settings changed.
 *
 * @example
 * restart({ budget: 5 })
 */
export function restart(settings: Partial<Settings> = {}): ScriptedChoice {
  return { type: 'restart', settings };
}

/**
 * A signal goes straight to an actor, for a transition that nothing in a run leads to.
 *
 * @example
 * signal('task:a', { type: 'ESCALATE' })
 */
export function signal(to: string, event: OwnSignal): ScriptedChoice {
  return { type: 'stray', label: `${event.type} to ${to}`, to, event };
}

/**
 * One place in a thread, at which each of these is tried.
 *
 * @example
 * oneOf(ann.calls(complete), ann.calls(giveUp))
 */
export function oneOf(...choices: ScriptedChoice[]): ScriptedChoice[] {
  return choices;
}

/**
 * A thread that repeats.
 *
 * @example
 * times(3, ann.calls(complete), ends('merge.check', 'red'))
 */
export function times(count: number, ...thread: Thread): Thread {
  return Array.from({ length: count }, () => thread).flat();
}

/** Running time passes until the next deadline. */
export const wait: ScriptedChoice = { type: 'wait' };
/** Ctrl-C. */
export const interrupt: ScriptedChoice = { type: 'interrupt' };
/** A set-up fails after the sandbox kept it from a host. */
export const refuseHost: ScriptedChoice = { type: 'refuse host' };

export const lead = agent('lead');
export const ann = agent('ann');
export const bob = agent('bob');

/** With each of these, the Lead is still on its first model call. */
export const annIdle = team([], teammate('ann'));
export const annAtWork = team([task('a')], teammate('ann'));
export const annMustPlan = team([task('a')], teammate('ann', { require_plan: true }));
export const bothAtWork = team([task('a'), task('b')], teammate('ann'), teammate('bob'));
