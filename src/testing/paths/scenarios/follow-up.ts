import { at, LEAD } from '../../../../machines/shared/addresses.ts';
import { misrouted } from '../../../verify/scenarios/parts.ts';
import {
  ann,
  annAtWork,
  complete,
  ends,
  interrupt,
  lead,
  oneOf,
  refuseHost,
  restart,
  times,
  user,
  wait,
} from '../choices.ts';
import type { ScriptedChoice, ScriptedScenario } from '../scenario.ts';
import { CHECKED, stop } from './parts.ts';

const sync = user({ command: 'sync' });
const undo = (task: string) => user({ command: 'undo', task });
const goOn = (text?: string): ScriptedChoice => ({ type: 'continue', text });
const aIsMerged = [annAtWork, lead.speaks, ann.calls(complete)];

/** Reopening a run, catching up with the user's branch, and undoing a task. */
export const followUpScenarios: Record<string, ScriptedScenario> = {
  'a finished run is continued': {
    settings: CHECKED,
    given: [...aIsMerged, lead.speaks],
    threads: [[oneOf(goOn(), goOn('More.')), oneOf(lead.speaks, ends('merge.catchUp', 'empty'))]],
    slow: ['merge.catchUp'],
  },

  'a run is cut off while it reopens': {
    given: [annAtWork, interrupt, goOn()],
    threads: [[oneOf(interrupt, refuseHost), restart()]],
    slow: ['merge.catchUp'],
  },

  'a catch-up that conflicts or turns red becomes a task': {
    settings: CHECKED,
    given: [...aIsMerged, sync],
    threads: [
      [
        oneOf(ends('merge.catchUp', 'conflict'), ends('merge.catchUp', 'clash')),
        sync,
        ann.calls(complete),
      ],
    ],
    slow: ['merge.catchUp'],
  },

  'a task is undone, if the check allows it': {
    settings: CHECKED,
    given: [
      ...aIsMerged,
      undo('b'),
      { type: 'stray', ...misrouted(LEAD, at.board, { type: 'UNDO_TASK', task: 'a' }) },
      undo('a'),
    ],
    threads: [
      [
        oneOf(ends('merge.revert', 'conflict'), ends('merge.revert', 'clash')),
        ...times(2, lead.speaks),
      ],
    ],
    slow: ['merge.revert'],
  },

  'a stop gives an undo the grace, and takes no catch-up': {
    settings: CHECKED,
    given: [...aIsMerged, undo('a')],
    threads: [[stop(), sync, wait]],
    slow: ['merge.revert'],
  },
};
