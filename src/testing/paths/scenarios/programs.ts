import {
  bash,
  complete,
  ends,
  giveUp,
  interrupt,
  lead,
  oneOf,
  plan,
  program,
  programs,
  restart,
  task,
  team,
  teammate,
  times,
  wait,
  write,
} from '../choices.ts';
import type { ScriptedScenario } from '../scenario.ts';
import {
  approve,
  askForPlan,
  cancel,
  claim,
  create,
  deny,
  message,
  review,
  stop,
  tell,
} from './parts.ts';

const ann = program('ann');
const METERED = { model: 'agent:metered' };
const settings = { agents: programs };

const annAtWork = team([task('a')], teammate('ann', METERED));
const annHasHeard = [annAtWork, ann.hears];
const eitherEnd = oneOf(ann.isEnded, ann.endsItsTurn);

/** Teammates that are agent programs. */
export const programScenarios: Record<string, ScriptedScenario> = {
  'a program is ended before its work is handed in': {
    settings,
    given: [annAtWork, ann.asksTheModel, ann.isServed, ann.hears, ann.calls(complete)],
    threads: [[ann.asksTheModel, eitherEnd], [oneOf(tell('ann', true), restart())]],
  },

  'a program sees a failure before its hand-in counts': {
    settings,
    given: [...annHasHeard, ann.begins('test'), ann.calls(complete)],
    threads: [[ann.fails('test'), ann.asksTheModel, ann.isServed], [ann.endsItsTurn]],
  },

  'a program does not hand in a worktree that was rebuilt': {
    settings,
    given: [...annHasHeard, ann.calls(complete), ann.asksTheModel],
    threads: [[{ type: 'restart', rebuilt: 'a' }]],
  },

  'a program claims a task, and gives it up': {
    settings,
    given: [
      team([], teammate('ann', METERED)),
      tell('ann'),
      ann.hears,
      lead.calls(create(task('a'))),
    ],
    threads: [
      [
        ann.calls(claim('a')),
        ann.endsItsTurn,
        ann.hears,
        oneOf(ann.calls(giveUp), ann.calls(message('lead'))),
        ann.endsItsTurn,
      ],
    ],
  },

  "a program's plan waits for its review": {
    settings,
    given: [
      team([task('a')], teammate('ann', { ...METERED, require_plan: true })),
      ann.hears,
      ann.calls(write),
      ann.calls(plan),
      ann.endsItsTurn,
    ],
    threads: [
      [oneOf(lead.calls(review(1, true)), lead.calls(cancel('a')), tell('ann'), tell('ann', true))],
    ],
  },

  'a gate that shuts ends the prompt': {
    settings,
    given: [...annHasHeard, ann.begins('edit')],
    threads: [[lead.calls(askForPlan), eitherEnd], [ann.calls(write)]],
  },

  'a program asks for permission': {
    settings: { ...settings, onAsk: 'wait' },
    given: [...annHasHeard, ann.calls(bash('curl')), ends('tool.judge', 'ask')],
    threads: [[oneOf(approve('req_2'), deny('req_2'), tell('ann'), tell('ann', true), restart())]],
  },

  'a program is stopped in the middle of a model call': {
    settings,
    given: [...annHasHeard, ann.asksTheModel, lead.calls(cancel('a'))],
    threads: [[eitherEnd], [ann.gets('aborted')], [stop('ann'), wait]],
  },

  'the fault of a cancelled call does not count for the next prompt': {
    settings,
    given: [...annHasHeard, ann.asksTheModel, tell('ann', true), ann.isEnded],
    threads: [[ann.gets('account'), ann.hears, ann.endsItsTurn]],
  },

  "a program's call that waits at the cap is refused in a pause": {
    settings: { ...settings, budget: 0.77 },
    given: [...annHasHeard, ann.asksTheModel],
    threads: [[oneOf(interrupt, tell('ann', true)), ann.isEnded, restart({ budget: 5 })]],
  },

  "a program's lost call uses up the budget": {
    settings: { ...settings, budget: 0.77 },
    given: [...annHasHeard, lead.speaks, ...times(2, ann.asksTheModel, restart())],
    threads: [[ann.asksTheModel, ann.isEnded]],
  },

  "a program's lost call uses up its task's budget": {
    settings: { ...settings, taskBudget: 0.1 },
    given: [...annHasHeard, ann.asksTheModel],
    threads: [[restart()]],
  },

  "a program's dear call uses up its task's budget": {
    settings: { ...settings, taskBudget: 0.1 },
    given: [...annHasHeard, ann.asksTheModel, ann.gets('broken at its end')],
    threads: [[ann.asksTheModel, ann.isEnded]],
  },

  'a program ends its turn on a fault': {
    settings: { ...settings, maxWaitMs: 30_000 },
    given: [...annHasHeard, ann.asksTheModel],
    threads: [
      [
        oneOf(
          ann.gets('throttled'),
          ann.gets('transient'),
          ann.gets('account'),
          ann.gets('overflow'),
        ),
        oneOf(ann.endsItsTurn, ann.breaksDown),
      ],
    ],
  },

  "a program's provider stays away": {
    settings: { ...settings, maxWaitMs: 30_000 },
    given: [...annHasHeard, ann.asksTheModel, ann.gets('transient'), ann.endsItsTurn, wait],
    threads: [[ann.asksTheModel, ann.gets('transient'), ann.breaksDown]],
  },

  'a program breaks down': {
    settings,
    given: [annAtWork],
    threads: [[ann.breaksDown], times(3, ann.hears, ann.breaksDown)],
  },

  'a program in a loop loses its task': {
    settings,
    given: [
      ...annHasHeard,
      ...Array.from({ length: 10 }, (_, n) => [ann.begins(`${n}`), ann.finishes(`${n}`)]).flat(),
    ],
    threads: [[eitherEnd]],
  },

  'a program with its own sign-in has so many turns': {
    settings: { ...settings, maxTurns: 1 },
    given: [team([task('a')], teammate('ann', { model: 'agent:signed-in' })), ann.hears],
    threads: [[ann.endsItsTurn, restart({ maxTurns: 2 })]],
  },
};
