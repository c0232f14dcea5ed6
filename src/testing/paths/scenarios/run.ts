import {
  ann,
  annAtWork,
  bob,
  bothAtWork,
  complete,
  delegate,
  ends,
  giveUp,
  interrupt,
  lead,
  oneOf,
  read,
  restart,
  task,
  teammate,
  times,
  user,
  wait,
  write,
} from '../choices.ts';
import type { ScriptedScenario } from '../scenario.ts';
import {
  abandonGoal,
  annsSubagent,
  CHECKED,
  cancel,
  create,
  endTurn,
  message,
  propose,
  release,
  spawn,
  stop,
  tell,
} from './parts.ts';

/** Model calls, caps, crashes and the end of a run. */
export const runScenarios: Record<string, ScriptedScenario> = {
  'a crash repeats reads and never writes': {
    given: [annAtWork],
    threads: [[ann.calls(read, read, write)], [interrupt], [restart()]],
    slow: ['tool'],
  },

  'a subagent reads for its caller': {
    given: [annAtWork, ann.calls(delegate)],
    threads: [
      [
        annsSubagent.calls(read, write, delegate, message('lead')),
        oneOf(annsSubagent.speaks, annsSubagent.gets('refused')),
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
    threads: [times(3, ann.gets('truncated')), times(3, lead.gets('truncated'))],
  },

  'a long conversation is compacted': {
    given: [annAtWork, oneOf(ann.gets('overflow'), ann.gets('filling the window'))],
    threads: [[ann.summarises], [oneOf(lead.calls(release('a')), restart())], [stop()]],
  },

  'the Lead ends its turn beside its last calls': {
    given: [annAtWork, tell('lead')],
    threads: [
      [
        oneOf(
          lead.calls(endTurn, message('ann')),
          lead.calls(message('nobody'), endTurn),
          lead.calls(read, endTurn),
        ),
        lead.calls(endTurn),
      ],
      [oneOf(ann.calls(endTurn), tell('lead'), restart())],
    ],
  },

  'the Lead gives up': {
    given: [annAtWork, tell('lead'), lead.calls(abandonGoal)],
    threads: [[oneOf(ann.calls(complete), ann.calls(giveUp)), lead.speaks], [tell('lead')]],
  },

  'the user cuts the Lead short': {
    threads: [
      times(2, oneOf(user({ command: 'hush' }), tell('lead', true))),
      [oneOf(lead.gets('aborted'), lead.speaks, restart())],
    ],
  },

  'a run stays within its caps': {
    settings: { budget: 0.88, timeoutMs: 1_000 },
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
      [oneOf(ends('merge.check', 'red'), tell('lead')), ends('merge.check', 'red')],
    ],
    slow: ['merge.check'],
  },

  'a whole run': {
    settings: { ...CHECKED, team: 1 },
    given: [lead.calls(create(task('a')), propose(teammate('ann')), spawn('ann')), lead.speaks],
    threads: [[oneOf(ann.calls(write, complete), ann.calls(giveUp)), ...times(3, lead.speaks)]],
  },

  'a closing run is resumed with another check': {
    settings: CHECKED,
    given: [annAtWork, ann.calls(write, complete), lead.speaks, lead.speaks],
    threads: [[restart({ check: 'lint' })], [ends('merge.check', 'red')]],
    slow: ['merge'],
  },

  'a red base is checked again when a resume brings a port': {
    settings: CHECKED,
    given: times(2, ends('merge.check', 'red')),
    threads: [times(2, oneOf(restart(), restart({ forward: [5432] })))],
  },

  'a closing run is interrupted and then stopped': {
    given: [annAtWork, ann.calls(write, complete), lead.speaks],
    threads: [[lead.speaks, interrupt, stop()]],
    slow: ['merge'],
  },

  'a run is stopped with half its work done': {
    given: [bothAtWork, ann.calls(write, complete)],
    threads: [[stop(), lead.gets('aborted'), bob.gets('aborted')]],
  },

  'a teammate gives up, and says so in the same reply': {
    given: [annAtWork],
    threads: [[ann.calls(giveUp, message('lead'))]],
  },

  'an interactive run ends on the word of the user': {
    settings: { ending: 'manual' },
    threads: [[oneOf(lead.speaks, lead.calls(create(task('a')))), stop(), lead.gets('aborted')]],
  },

  'a program leads': {
    settings: { lead: 'program', ending: 'manual' },
    given: [annAtWork],
    threads: [[ann.calls(message('lead'), complete)], [{ type: 'receive' }], [stop()]],
  },
};
